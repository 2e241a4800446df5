import multiprocessing  # ran
import sys  # ran


def work():  # ran
    print("worked")  # ran


if __name__ == "__main__":  # ran
    print(sys.argv, sys.path[0], __file__, __spec__, sorted(globals()), flush=True)  # ran
    child = multiprocessing.get_context("spawn").Process(target=work)  # ran
    child.start()  # ran
    child.join()  # ran
    sys.exit(3)  # ran
    print("never")  # unrun
