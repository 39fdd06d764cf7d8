"""Which table a file holds."""

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.records.columns import TABLES
from tillkeeper.stores.records.layout import is_stripe, key, spellings
from tillkeeper.stores.records.words import word
from tillkeeper.stores.tables import Table, fold

NAMES = {name: table for table in TABLES for name in (table, table[:-1])}
NAMES |= {"payments": "charges", "prices": "plans"}
# Columns that give a table away, the surest first: a subscriptions export has a plan's columns too.
SIGNS = {
    "charges": "amountrefunded disputed captured sellermessage last4 failurereason",
    "subscriptions": "currentperiodend cancelatperiodend nextplanid quantity",
    "invoices": "issuedat amountdue billingreason subtotal",
    "orders": "placedat carrier tracking trackingnumber",
    "refunds": "refundid reason",
    "plans": "interval",
    "customers": "tier region delinquent",
}
KNOWN = {f"{name}{zone}" for t in TABLES for names in spellings(t).values() for name in names for zone in ("", "utc")}


def table_of(source: Table) -> str | None:
    """By its name, or else by its columns. `None` if it has no column of ours at all."""
    keys = {key(column) for column in source.columns}
    if not keys & KNOWN:
        return None
    signed = [table for table, signs in SIGNS.items() if keys & set(signs.split())]
    fit = {table: sum(bool(keys & set(names)) for names in spellings(table).values()) for table in TABLES}
    for name in source.names:
        parts = word(name).split("_")
        if word(name) in TABLES:
            if fit[likelier := max(fit, key=lambda table: fit[table])] > fit[word(name)] + 2:
                problem = f"is named for {word(name)}, but has the columns of {likelier}"
                raise InvalidInput(f"{source.label} {problem}: rename it, or say which it holds with --table")
            return word(name)
        # "Customer payments" holds payments, and so may "refund review": the columns must agree.
        named = {NAMES[part] for part in parts if part in NAMES}
        if len(agreed := [t for t in named if t in signed or fit[t] == max(fit.values())]) == 1:
            return agreed[0]
    if signed and is_stripe(source.columns):
        return signed[0]
    best = [table for table in TABLES if fit[table] == max(fit.values())]
    if len(best) > 1:
        exact = {table: len(keys & {fold(column) for column in TABLES[table]}) for table in best}
        best = [t for t in best if t in signed] or [t for t in best if exact[t] == max(exact.values())]
    if len(best) > 1:
        raise InvalidInput(
            f"{source.label} could hold {' or '.join(best)}: name the file after its table, or say which with --table"
        )
    return best[0]
