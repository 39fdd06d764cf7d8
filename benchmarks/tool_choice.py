"""Among 200 look-alike tools, how often the right one is among the five that a model is shown.

    python benchmarks/tool_choice.py

The tools are ten operations on each of twenty things. The requests are model-written: each crosses a way to ask for
the operation with a way to name the thing. The ranking was tuned on the first of each; the others were held out.
"""

# ruff: noqa: E501
import time
from itertools import product

from tillkeeper import read_tool
from tillkeeper.models.encoder import LocalEncoder
from tillkeeper.tools.catalogue import SHOWN, Catalogue

THINGS = {  # name: what the docstring calls it, then what customers do
    "payment_card": ("credit or debit card on file", "my Visa card", "the card we pay with", "our saved credit card"),
    "bank_mandate": ("direct debit mandate of a bank account", "our direct debit", "the SEPA mandate", "my bank debit"),
    "billing_address": ("billing address on invoices", "the address you bill", "our invoice address", "my billing address"),
    "shipping_address": ("address that orders are shipped to", "my delivery address", "the address for parcels", "our shipping address"),
    "billing_contact": ("contact person who receives invoices", "the invoice recipient", "our billing contact", "the person who gets the bills"),
    "tax_id": ("VAT or tax number", "our VAT ID", "my tax registration number", "the company's VAT number"),
    "tax_exemption": ("tax exemption certificate", "our tax-exempt status", "the exemption certificate", "my sales tax exemption"),
    "coupon": ("discount coupon or promo code", "my voucher", "the promo code", "our discount code"),
    "gift_card": ("prepaid gift card", "my gift certificate", "the gift card", "our prepaid gift card"),
    "purchase_order": ("purchase order (PO) number", "our PO", "the purchase order", "my PO number"),
    "seat": ("user seat or licence", "a user licence", "my colleague's seat", "one of our licences"),
    "add_on": ("paid add-on or extra module", "the extra feature pack", "our add-on", "the payroll module"),
    "api_key": ("API key or access token", "my API token", "our developer key", "the API key"),
    "webhook": ("webhook endpoint for event callbacks", "our callback URL", "the webhook", "my webhook endpoint"),
    "usage_alert": ("alert sent when usage passes a threshold", "the usage warning", "my consumption alert", "our usage notification"),
    "spending_limit": ("monthly spending limit or budget", "our budget cap", "my spend limit", "the monthly spending cap"),
    "custom_domain": ("custom domain name", "our own domain", "the custom web address", "my domain name"),
    "backup": ("scheduled data backup", "the nightly backup", "our data backups", "my automatic backup"),
    "payment_reminder": ("reminder e-mail before a payment is due", "the due-date reminder", "my payment reminders", "our reminder emails"),
    "support_contract": ("premium support contract", "our support agreement", "my premium support", "the support contract"),
}  # fmt: skip
OPERATIONS = {
    "get": ("Show the details of one {}.", "Can I see {}?", "What are the details of {}?", "Please look up {} for me."),
    "add": ("Add or create a new {}.", "I need to set up {}.", "Please register {} on the account.", "Could you add {}?"),
    "update": ("Change or edit an existing {}.", "There is a typo in {}, please correct it.", "I'd like to modify {}.", "We have to update {}."),
    "delete": ("Remove a {} for good.", "Get rid of {}.", "Please erase {} permanently.", "Take {} off our account."),
    "pause": ("Pause or suspend a {} for a while.", "Put {} on hold.", "Can you freeze {} for a month?", "Temporarily disable {}."),
    "resume": ("Resume or reactivate a paused {}.", "Turn {} back on.", "Please unpause {}.", "I'd like {} enabled again."),
    "verify": ("Check that a {} is valid.", "Is {} still valid?", "Can you validate {}?", "Please confirm that {} works."),
    "transfer": ("Move a {} to another account.", "Hand {} over to our other account.", "Can {} be moved to my new workspace?", "Reassign {} to our sister company."),
    "export": ("Download a {} as a CSV or PDF file.", "Send me {} as a spreadsheet.", "I need a PDF of {}.", "How do I download {}?"),
    "history": ("List past changes to a {}, and who made them.", "Who edited {} last?", "Show me the change log of {}.", "When was {} changed, and by whom?"),
}  # fmt: skip


def made(operation, thing):
    def function(customer_id: str):
        raise NotImplementedError

    function.__name__ = f"{operation}_{thing}"
    function.__doc__ = OPERATIONS[operation][0].format(THINGS[thing][0])
    return read_tool(function)


def requests(wordings):
    return [
        (f"{operation}_{thing}", OPERATIONS[operation][how].format(THINGS[thing][what]))
        for operation, thing, how, what in product(OPERATIONS, THINGS, wordings, wordings)
    ]


def main():
    started = time.process_time()
    catalogue = Catalogue([made(*pair) for pair in product(OPERATIONS, THINGS)], LocalEncoder())
    catalogue.relevant("Hello")
    print(f"{len(catalogue.tools)} tools defined and indexed in {time.process_time() - started:.1f} s of CPU")
    for name, asked in {"tuning": requests([1]), "held out": requests([2, 3])}.items():
        started = time.process_time()
        ranked = [(wanted, [tool.name for tool in catalogue.relevant(text)]) for wanted, text in asked]
        each = 1000 * (time.process_time() - started) / len(asked)
        first = sum(wanted == shown[0] for wanted, shown in ranked) / len(asked)
        among = sum(wanted in shown for wanted, shown in ranked) / len(asked)
        print(f"{name}: {len(asked)} requests, {among:.3f} in the top {SHOWN}, {first:.3f} first, {each:.0f} ms each")


if __name__ == "__main__":
    main()
