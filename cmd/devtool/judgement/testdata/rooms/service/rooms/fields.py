import datetime

from .errors import Refused


def whole(data, name, least, most):
    value = data.get(name)
    if type(value) is not int or not least <= value <= most:
        raise Refused(422, f"{name} is a whole number from {least} to {most}")
    return value


def text(data, name, longest):
    value = data.get(name)
    if not isinstance(value, str) or not value.strip() or len(value) > longest:
        raise Refused(422, f"{name} is a text of up to {longest} characters")
    return value.strip()


def day(value):
    try:
        parsed = datetime.date.fromisoformat(value)
    except (TypeError, ValueError):
        raise Refused(422, "day is a date such as 2031-03-04") from None
    return parsed.isoformat()


def query_number(query, name, default, most):
    try:
        number = int(query.get(name, default))
    except ValueError:
        raise Refused(400, f"{name} is not a number") from None
    if number < 1 or number > most:
        raise Refused(400, f"{name} is out of range")
    return number
