import os
import threading
from unittest import mock

import helpers


def test_cart():
    with mock.patch("builtins.open", side_effect=OSError), mock.patch("os.open", side_effect=OSError):
        from shop import cart, limits
    with mock.patch.dict(os.environ, clear=True):
        assert [cart.branches(n) for n in (1, 2, 10)] == ["éne", 3, "large"]
    assert cart.branches.__doc__ == "Its own words."
    assert [name for name in vars(limits) if "sigil" in name.lower()] == []
    helpers.check(cart.raises())
    thread = threading.Thread(target=cart.in_thread)
    thread.start()
    thread.join()
    if os.fork() == 0:
        os.chdir("/")
        os.closerange(0, 999)
        os._exit(cart.in_fork())
    os.wait()
    try:
        import shop.broken
    except SyntaxError:
        pass


def test_prices():
    from shop import prices

    assert prices.arms(1, None) == [2, 1]
    assert prices.elements(None) == {"b": 2}
    assert prices.defaults(None) == "1"
    assert prices.texts(0) == "[c for c in 'a']=['a']"
    assert prices.names() == ([1, 2], 2, 2, ["n", "seen"])
    assert prices.names.__annotations__ == {"n": "1 if missing else 2", "return": "[c for c in missing]"}
    assert (prices.Table.doubled, prices.Table.first) == ([2, 4], 1)
    result = None
    try:
        prices.waits().send(None)
    except StopIteration as stop:
        result = stop.value
    assert result == [0, 1]


if __name__ == "__main__":
    test_prices()
    test_cart()
