"""Writes pprof profiles from the format's field numbers."""


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values):
    """Fields 1, 2, 3 and so on. A list is a repeated field."""
    lists = [value if isinstance(value, list) else [value] for value in values]
    return b"".join(field(at, item) for at, items in enumerate(lists, 1) for item in items)


class Pprof:
    def __init__(self, *types):
        """Each type is as in "cpu/nanoseconds"."""
        self.strings = {"": 0}
        self.fields = [field(1, message(*map(self.text, t.split("/", 1)))) for t in types]

    def text(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def add(self, number, *values):
        """Adds a row, and returns its id. The ids are far apart, as the format allows."""
        identity = 2**40 + 7 * len(self.fields)
        self.fields.append(field(number, message(identity, *values)))
        return identity

    def mapping(self, path, build_id="", start=0, offset=0):
        return self.add(3, start, start + 2**30, offset, self.text(path), self.text(build_id))

    def location(self, *names, mapping=0, address=0):
        """The names are an inline chain, the innermost first."""
        functions = [self.add(5, self.text(name), 0, self.text("/src/a.c")) for name in names]
        return self.add(4, mapping, address, [message(function, 7) for function in functions])

    def sample(self, locations, *values, **labels):
        rows = [
            message(self.text(key), *([self.text(v)] if isinstance(v, str) else [0, v]))
            for key, v in labels.items()
        ]
        self.fields.append(field(2, message(list(locations), list(values), rows)))

    def contents(self):
        return b"".join(self.fields + [field(6, text.encode()) for text in self.strings])


def example():
    profile = Pprof("objects/count", "space/bytes", "delay/milliseconds")
    program = profile.mapping("/bin/app", "ABCD", 0x1000)
    main = profile.location("main", mapping=program, address=0x1010)
    grow = profile.location("_Z4growv", "parse", mapping=program, address=0x1020)
    profile.sample([grow, main], 2, 3000000, 5, tenant="red", size=16)
    profile.sample([main], 1, 1000000, 0, tenant="blue", size=64)
    profile.sample([profile.location(mapping=program, address=0x1030), main], 4, 0, 15)
    return profile
