package pattern

// set has a bit for each byte.
type set [4]uint64

func (s *set) has(b byte) bool { return s[b/64]>>(b%64)&1 == 1 }

func (s *set) add(other set) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s set) inverse() set { return set{^s[0], ^s[1], ^s[2], ^s[3]} }

func literal(b byte) set { return between(b, b) }

func between(low, high byte) (s set) {
	for b := int(low); b <= int(high); b++ {
		s[b/64] |= 1 << (b % 64)
	}
	return s
}

// classes gives each as pairs of a first and a last byte. %g is from Lua 5.2; as a plain
// "g" it would only ever fail to match.
var classes = map[byte]string{
	'a': "AZaz", 'c': "\x00\x1f\x7f\x7f", 'd': "09", 'g': "!~", 'l': "az", 'p': "!/:@[`{~",
	's': "\t\r  ", 'u': "AZ", 'w': "09AZaz", 'x': "09AFaf", 'z': "\x00\x00",
}

// class is what % and a byte stand for.
func class(name byte) (s set) {
	const lowerCase = 'a' - 'A'
	ranges, known := classes[name|lowerCase]
	if !known {
		return literal(name)
	}
	for ; ranges != ""; ranges = ranges[2:] {
		s.add(between(ranges[0], ranges[1]))
	}
	if name < 'a' {
		return s.inverse()
	}
	return s
}
