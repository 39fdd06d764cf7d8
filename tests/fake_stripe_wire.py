"""The fake Stripe's wire format: nested forms, pages, expansion, and only the parameters that the SDK declares."""

import re
from importlib import import_module

from fake_stripe_books import StripeFault


def nested(pairs):
    """`items[0][price]=x` is `{"items": [{"price": "x"}]}`."""
    root = {}
    for key, value in pairs:
        *parents, last = re.findall(r"[^\[\]]+", key)
        node = root
        for parent in parents:
            node = node.setdefault(parent, {})
        node[last] = value
    return _with_lists(root)


def _with_lists(node):
    if not isinstance(node, dict):
        return node
    node = {key: _with_lists(value) for key, value in node.items()}
    return list(node.values()) if node and all(key.isdigit() for key in node) else node


def check_params(declared, params):
    module = import_module(f"stripe.params._{declared}_params")
    _check(module, f"{declared.title().replace('_', '')}Params", params)


def _check(module, name, params):
    fields = getattr(module, name).__annotations__
    for key, value in params.items():
        if key not in fields:
            raise StripeFault(400, f"Received unknown parameter: {key}")
        inner = re.search(r"\w+Params\w+", repr(fields[key]))
        for entry in value if isinstance(value, list) else [value]:
            if inner and isinstance(entry, dict):
                _check(module, inner[0], entry)


def page(records, params, largest):
    """Newest first, ten unless more are asked for."""
    limit = int(params.get("limit", 10))
    if not 0 < limit <= 100:
        raise StripeFault(400, "Invalid limit")
    records, limit = sorted(records, key=lambda record: record["created"])[::-1], min(limit, largest)
    if "starting_after" in params:
        records = records[[record["id"] for record in records].index(params["starting_after"]) + 1 :]
    return {"object": "list", "data": records[:limit], "has_more": len(records) > limit}


def expanded(books, record, paths):
    for steps in (path.split(".") for path in paths):
        if len(steps) > 4:
            raise StripeFault(400, "You cannot expand more than 4 levels of a property")
        record = _expand(books, record, steps)
    return record


def _expand(books, record, steps):
    if isinstance(record, list):
        return [_expand(books, entry, steps) for entry in record]
    if not steps or record is None:
        return record
    step, kind = steps[0], record["object"]
    if (kind, step) in (("charge", "refunds"), ("invoice", "payments")):
        value = page(books.parts[record["id"]], {}, books.page_size)
    elif step in ("schedule", "product"):
        value = record[step] and books.get({"schedule": "subscription_schedule"}.get(step, step), record[step])
    elif step == "data":
        value = record[step]
    else:
        raise StripeFault(400, f"This property cannot be expanded ({step})")
    return record | {step: _expand(books, value, steps[1:])}
