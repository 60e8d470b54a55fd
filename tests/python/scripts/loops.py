import _thread


def square(x):
    return x * x


def add_up(count):
    total = 0.0
    for _ in range(count):  # with a call
        total = total + square(0.5)
    while count:  # while
        total = total * 0.5
        count -= 1


def halve(done):
    x = 1.0
    for _ in range(300_000):  # in a thread
        x = x * 0.5
    done.release()


add_up(200_000)
lock = _thread.allocate_lock()
lock.acquire()
_thread.start_new_thread(halve, (lock,))
lock.acquire()
