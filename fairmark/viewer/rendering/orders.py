"""Carrying out orders. A process is dear to start, so each also makes what a reader will ask for next."""

from collections.abc import Iterable, Iterator

from fairmark.language import gettext as _
from fairmark.viewer.rendering import kinds, limits
from fairmark.viewer.rendering.types import CannotShow, Order, Rendering


def fulfil_with_sequels(orders: Iterable[Order], content: bytes) -> Iterator[tuple[Order, bytes]]:
    for order in orders:
        made = fulfil(order, content)
        yield order, made
        if not order.picture:
            yield from fulfil_with_sequels(_sequels(order, Rendering.from_json(made)), content)


def fulfil(order: Order, content: bytes) -> bytes:
    try:
        name, content = kinds.unpacked(order.name, content, order.member)
        if order.picture:
            return kinds.picture(name, content, order.picture)
        rendering = kinds.render(name, content, as_source=order.as_source)
        if sum(len(block.html) for block in rendering.blocks) > limits.MAX_HTML_CHARACTERS:
            raise CannotShow(_("This is too long to show here."))
        return rendering.to_json()
    except CannotShow as refusal:
        return order.refusal(str(refusal))
    except ImportError:  # the fault of the installation, which must not be remembered as the file's
        raise
    except Exception:  # a dozen libraries read these files, and each fails in its own ways
        return order.refusal(_("This file seems to be damaged, or is not what its name says."))


def _sequels(order: Order, rendering: Rendering) -> list[Order]:
    if rendering.members:
        return [Order(order.name, rendering.first_to_read)]
    return [Order(order.name, order.member, picture=number) for number in rendering.pictures_from(1)]
