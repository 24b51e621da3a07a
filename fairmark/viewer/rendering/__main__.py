"""The process that renders one file. `isolation` starts it, with the orders as its argument and the file as input.

Each answer is a line of JSON, with its order and length, and then that many bytes.
"""

import json
import sys

from fairmark.confined import confine
from fairmark.viewer.rendering import limits
from fairmark.viewer.rendering.orders import fulfil_with_sequels
from fairmark.viewer.rendering.types import Order

if __name__ == "__main__":
    confine(seconds=limits.MAX_SECONDS, memory_bytes=limits.MAX_MEMORY_BYTES)
    orders = [Order(*order) for order in json.loads(sys.argv[1])]
    for order, made in fulfil_with_sequels(orders, sys.stdin.buffer.read()):
        sys.stdout.buffer.write(json.dumps([order, len(made)]).encode() + b"\n" + made)
        sys.stdout.buffer.flush()  # a later order may be the end of this process
