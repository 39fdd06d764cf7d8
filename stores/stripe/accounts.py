"""Reading a customer's records."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tillkeeper.domain.records import Account, Customer
from tillkeeper.stores.stripe import records
from tillkeeper.stores.stripe.api import PAGE, Json, Rejected, StripeApi, path
from tillkeeper.stores.stripe.catalogue import Catalogue

READERS = 16
LONGEST_FILTER = 512


class Accounts:
    def __init__(self, api: StripeApi, catalogue: Catalogue) -> None:
        self._api, self._catalogue = api, catalogue
        self._pool = ThreadPoolExecutor(READERS, "tillkeeper-stripe")  # each thread keeps its connection open

    def read(self, customer_id: str) -> Account | None:
        """Four requests side by side. The history is read whole, as only its charges lead to a customer's refunds."""
        if not _askable(customer_id):
            return None
        lists = [
            self._pool.submit(self._api.every, path(kind), customer=customer_id, **params)
            for kind, params in (
                ("subscriptions", {"status": "all", "expand": ["data.schedule"]}),
                ("invoices", {"expand": ["data.payments"]}),
                ("charges", {"expand": ["data.refunds"]}),
            )
        ]
        on_sale = self._pool.submit(self._catalogue.on_sale)
        customer = self._api.find("customers", customer_id)
        if customer is None:
            return None
        held, billed, paid = (found.result()[::-1] for found in lists)  # Stripe lists the newest first
        discounted = bool(customer.get("discount"))
        subscriptions = [records.subscription(raw, customer_discount=discounted) for raw in held]
        plan_ids = {*on_sale.result(), *(s.plan_id for s in subscriptions), *(s.next_plan_id for s in subscriptions)}
        invoices = [records.invoice(raw) for raw in billed if raw["status"] != "draft"]
        invoice_of = self._invoices_by_payment(billed)
        refunds = [raw for charge in paid if charge["captured"] for raw in refunds_of(self._api, charge)]
        return Account(
            customer=records.customer(customer),
            plans=[records.plan(self._catalogue.price(plan_id)) for plan_id in sorted(filter(None, plan_ids))],
            subscriptions=subscriptions,
            invoices=sorted(invoices, key=lambda invoice: str(invoice.issued_at)),
            charges=[records.charge(raw, invoice_of.get(raw.get("payment_intent") or raw["id"])) for raw in paid],
            refunds=[records.refund(raw) for raw in sorted(refunds, key=lambda raw: raw["created"])],
        )

    def with_email(self, email: str) -> list[Customer]:
        """The list is current but minds case. Search ignores case, but lags, matches loosely, and is not everywhere."""
        email = email.strip()
        if not _askable(email):
            return []
        found = self._api.every(path("customers"), email=email)
        quoted = email.replace("\\", "\\\\").replace('"', '\\"')
        with suppress(Rejected):
            found += self._api.get(path("customers", "search"), query=f'email:"{quoted}"', limit=PAGE)["data"]
        same = {raw["id"]: raw for raw in found if (raw.get("email") or "").lower() == email.lower()}
        return [records.customer(same[customer_id]) for customer_id in sorted(same)]

    def _invoices_by_payment(self, invoices: list[Json]) -> dict[str, str]:
        """Instalments are left out: two equal parts of one invoice must not look like a double charge."""
        links = {}
        for invoice in invoices:
            payments = list(self._api.rest(invoice["payments"], path("invoice_payments"), invoice=invoice["id"]))
            for payment in payments:
                source = payment["payment"].get("payment_intent") or payment["payment"].get("charge")
                instalment = len(payments) > 1 and 0 < (payment.get("amount_paid") or 0) < invoice["amount_due"]
                if source and not instalment:
                    links[source] = invoice["id"]
        return links


def refunds_of(api: StripeApi, charge: Json) -> list[Json]:
    """Every refund of a charge that was read with its refunds expanded, the oldest first."""
    return list(api.rest(charge["refunds"], path("refunds"), charge=charge["id"]))[::-1]


def _askable(text: str) -> bool:
    """Whether text can be a list's filter. A blank one could list everybody's records."""
    return bool(text.strip()) and len(text) <= LONGEST_FILTER and text.isprintable()
