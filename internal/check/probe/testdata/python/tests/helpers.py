def check(value):  # ran
    assert value == 1  # ran


def never():  # unrun
    assert False  # unrun
