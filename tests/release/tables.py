"""Read the tables of a backup, and compare two backups independently of table and column names."""

import json
from collections import Counter
from zipfile import ZipFile

# Django rewrites these rows when a model is renamed, so only their number is compared.
COUNT_ONLY_TABLES = {"django_content_type", "auth_permission"}


def read_tables(backup_path):
    """Return the rows of each table as dicts."""
    with ZipFile(backup_path) as backup:
        return {
            name: [
                dict(zip(entry["columns"], json.loads(line), strict=True))
                for line in backup.read(f"tables/{name}.jsonl").splitlines()
            ]
            for name, entry in json.loads(backup.read("manifest.json"))["tables"].items()
        }


def count_column_values(rows):
    return {column: Counter(json.dumps(row[column], sort_keys=True) for row in rows) for column in rows[0]}


def find_lost_columns(released_rows, current_rows):
    """Return the released columns whose values no current column has. A current column matches at most once."""
    released = count_column_values(released_rows)
    current = count_column_values(current_rows) if current_rows else {}
    lost_columns = []
    for column in sorted(released, key=lambda column: column not in current):
        candidates = [column] if column in current else [name for name in current if name not in released]
        if match := next((name for name in candidates if released[column] <= current[name]), None):
            del current[match]
        else:
            lost_columns.append(column)
    return lost_columns


def find_lost_data(released_tables, current_tables):
    """Return `table.column` for each lost column. A missing table is looked up among its app's new tables."""
    lost = []
    new_names = current_tables.keys() - released_tables.keys()
    for name, rows in released_tables.items():
        if name in COUNT_ONLY_TABLES:
            lost += [name] if len(current_tables[name]) < len(rows) else []
        elif rows:
            app_prefix = name.partition("_")[0] + "_"
            candidates = [name] if name in current_tables else [new for new in new_names if new.startswith(app_prefix)]
            matches = [find_lost_columns(rows, current_tables[candidate]) for candidate in candidates]
            lost += [f"{name}.{column}" for column in min(matches, key=len, default=rows[0])]
    return lost
