"""What reading an account from Stripe costs: requests, and time with a given delay added to each of them.

Usage: python benchmarks/stripe_reads.py [DELAY_MS]. It runs against the tests' fake, in the same process.
"""

import sys
import time
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from fake_stripe import FakeStripe

from tillkeeper.testing import NOW, contract_records

DELAY = float(sys.argv[1] if len(sys.argv) > 1 else 100) / 1000


class DistantStripe(FakeStripe):
    def answer(self, line, params, headers):
        time.sleep(DELAY)
        return super().answer(line, params, headers)


for payments in (4, 100, 1000):
    with DistantStripe(lambda: NOW) as stripe:
        billing = stripe.load(contract_records()).billing()
        for _ in range(payments - 4):
            invoice = stripe.add_invoice(None, "cus_ada", "sub_ada", 6000, "usd", [])
            stripe.add_charge(None, "cus_ada", invoice["id"], 6000, "usd")
        billing.account("cus_ada", recent=40)
        times = []
        for _ in range(5):
            stripe.requests.clear()
            start = time.perf_counter()
            billing.account("cus_ada", recent=40)
            times.append(time.perf_counter() - start)
        print(f"{payments:5} payments: {len(stripe.requests):2} requests, {median(times) * 1000:5.0f} ms")
