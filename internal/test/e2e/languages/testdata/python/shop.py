def refund(user, owner, paid, amount):
    """Returns what is left of a payment, and the status to answer with."""
    if user != owner:
        return paid, 403
    if amount > paid:
        return paid, 422
    return paid - amount, 200


def shipping(total):
    """Shipping is free for large orders."""
    if total >= 50:
        return 0
    return 5
