import threading


class Box:
    step = 0.5


def total(box, count):
    result = 0.0
    for _ in range(count):
        result += box.step
    return result


box = Box()
steps = 199_999
lock = threading.Lock()
unused = 1
