"""Work for the interpreter itself: calls, attributes, dictionaries, strings and small objects."""


class Body:
    def __init__(self, seed: int) -> None:
        self.place = float(seed % 97)
        self.speed = 0.0

    def pull(self, other: "Body") -> None:
        distance = other.place - self.place
        self.speed += distance / (abs(distance) ** 3 + 1)


def routes(rows: int, columns: int) -> int:
    return 1 if rows == 0 or columns == 0 else routes(rows - 1, columns) + routes(rows, columns - 1)


bodies = [Body(31 * index) for index in range(300)]
total = 0
for step in range(150):
    for body in bodies:
        for other in bodies:
            body.pull(other)
    words: dict[str, int] = {}
    for number in range(80_000):
        word = f"w{number * 7919 % 20_011}"
        words[word] = words.get(word, 0) + 1
    total += len(sorted(words, key=lambda each: each[::-1])) + routes(9, 9)
print(total, sum(body.speed for body in bodies))
