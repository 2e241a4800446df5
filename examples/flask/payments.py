"""The payment provider. It accepts a charge at once, and sends a signed webhook when the money has arrived."""

import hmac
import json
import os
from urllib.error import HTTPError
from urllib.request import Request, urlopen

URL = os.environ["PAYMENTS_URL"]
WEBHOOK_KEY = os.environ["WEBHOOK_KEY"].encode()


def charge(reference, cents):
    """Returns whether the provider has accepted the charge."""
    body = {"reference": reference, "amount": cents, "currency": "EUR"}
    request = Request(URL + "/charges", json.dumps(body).encode(), {"Content-Type": "application/json"})
    try:
        with urlopen(request, timeout=5):
            return True
    except HTTPError as refusal:
        if refusal.code == 402:
            return False
        raise


def is_signed(body, signature):
    expected = "sha256=" + hmac.new(WEBHOOK_KEY, body, "sha256").hexdigest()
    return hmac.compare_digest(expected.encode(), signature.encode())
