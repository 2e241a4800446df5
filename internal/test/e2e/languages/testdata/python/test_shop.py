import pytest

from shop import refund, shipping


def test_refund():
    assert refund("ann", "ann", 10, 3)[0] == 7


def test_stranger():
    assert refund("bob", "ann", 10, 3)[1] == 403


def test_shipping():
    assert shipping(10) == 5
