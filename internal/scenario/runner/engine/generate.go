package engine

import (
	"cmp"
	"fmt"
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	lower        = "abcdefghijklmnopqrstuvwxyz"
	upper        = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits       = "0123456789"
	alnum        = lower + upper + digits
	maxGenerated = 1 << 20
	defaultTries = 100
)

// charsets are the names that gen.string knows. Any other text is the characters themselves.
var charsets = map[string]string{
	"alnum": alnum, "alphanumeric": alnum, "alpha": lower + upper, "lower": lower, "upper": upper, "digits": digits, "numeric": digits,
	"hex": digits + "abcdef", "ascii": alnum + " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
}

// generator draws a value when asked, and not before.
type generator func(*lua.LState, *tape) lua.LValue

// noValue is thrown by a filter that finds nothing on a tape that is played back.
const noValue = lua.LString("(no value)")

var generators = map[string]builtin{
	"int": (*run).genInt, "float": (*run).genFloat, "bool": (*run).genBool, "uuid": (*run).genUUID, "email": (*run).genEmail,
	"string": (*run).genString, "bytes": (*run).genBytes, "const": (*run).genConst, "one_of": (*run).genOneOf, "sample": (*run).sample,
}

func (r *run) pushGenerator(state *lua.LState, g generator) int {
	if r.generatorMeta == nil {
		methods := ownLibrary(map[string]builtin{"map": (*run).genMap, "filter": (*run).genFilter, "list": (*run).genList})
		r.generatorMeta = withMethods(state, methods)
	}
	return pushAll(state, &lua.LUserData{Value: g, Metatable: r.generatorMeta})
}

func asGenerator(value lua.LValue) generator {
	if data, ok := value.(*lua.LUserData); ok {
		g, _ := data.Value.(generator)
		return g
	}
	return nil
}

func (r *run) firstGenerator(state *lua.LState) generator {
	g := asGenerator(state.Get(1))
	if g == nil {
		r.reject(r.caller(state), wire.Crash, "want a generator, such as sigil.gen.int(1, 9); its methods take a colon, as in g:list(0, 5)")
	}
	return g
}

// bounds reads a range from two arguments. With no upper bound, that is at least the lower.
func (r *run) bounds(state *lua.LState, first int, low, high, least, most float64) (float64, float64) {
	low = float64(state.OptNumber(first, lua.LNumber(low)))
	high = float64(state.OptNumber(first+1, lua.LNumber(max(low, high))))
	if !(least <= low && low <= high && high <= most) {
		r.reject(r.caller(state), wire.Crash, "the range %v to %v is empty, or not within %v to %v",
			lua.LNumber(low), lua.LNumber(high), lua.LNumber(least), lua.LNumber(most))
	}
	return low, high
}

func (r *run) lengths(state *lua.LState, first int, most float64) (int, int) {
	low, high := r.bounds(state, first, 0, most, 0, maxGenerated)
	return int(low), int(high)
}

func (r *run) genInt(state *lua.LState) int {
	low, high := r.bounds(state, 1, math.MinInt32, math.MaxInt32, -maxExactInteger, maxExactInteger)
	if low, high = math.Ceil(low), math.Floor(high); low > high {
		r.reject(r.caller(state), wire.Crash, "the range holds no whole number")
	}
	return r.pushGenerator(state, func(_ *lua.LState, t *tape) lua.LValue { return lua.LNumber(t.integer(int64(low), int64(high))) })
}

func (r *run) genFloat(state *lua.LState) int {
	const steps = 1 << 40
	low, high := r.bounds(state, 1, 0, 1, -math.MaxFloat64/2, math.MaxFloat64/2)
	return r.pushGenerator(state, func(_ *lua.LState, t *tape) lua.LValue {
		simplest, far := min(max(0, low), high), high
		if simplest == high || simplest > low && t.choose(1) == 1 {
			far = low
		}
		return lua.LNumber(min(max(simplest+(far-simplest)*(float64(t.choose(steps))/steps), low), high))
	})
}

func (r *run) genBool(state *lua.LState) int {
	return r.pushGenerator(state, func(_ *lua.LState, t *tape) lua.LValue { return lua.LBool(t.choose(1) == 1) })
}

// genUUID and genEmail stay off the tape. They stand for something new, so shrinking must not repeat one.
func (r *run) genUUID(state *lua.LState) int {
	return r.pushGenerator(state, func(*lua.LState, *tape) lua.LValue {
		a, b := r.random.Uint64(), r.random.Uint64()
		return lua.LString(fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>48&0x3fff|0x8000, b&(1<<48-1)))
	})
}

func (r *run) genEmail(state *lua.LState) int {
	domain := cmp.Or(lua.LVAsString(r.options(state, 1, "sigil.gen.email", "domain").RawGetString("domain")), "example.com")
	return r.pushGenerator(state, func(*lua.LState, *tape) lua.LValue {
		return lua.LString(fmt.Sprintf("user%012x@%s", r.random.Uint64()>>16, domain))
	})
}

func (r *run) genString(state *lua.LState) int {
	least, most := r.lengths(state, 1, 32)
	name := cmp.Or(state.OptString(3, ""), "alnum")
	characters := []rune(cmp.Or(charsets[name], name))
	return r.pushGenerator(state, func(_ *lua.LState, t *tape) lua.LValue {
		var text []rune
		t.repeat(least, most, func() { text = append(text, characters[t.choose(uint64(len(characters)-1))]) })
		return lua.LString(text)
	})
}

func (r *run) genBytes(state *lua.LState) int {
	least, most := r.lengths(state, 1, 32)
	return r.pushGenerator(state, func(_ *lua.LState, t *tape) lua.LValue {
		var bytes []byte
		t.repeat(least, most, func() { bytes = append(bytes, byte(t.choose(math.MaxUint8))) })
		return lua.LString(bytes)
	})
}

func (r *run) genConst(state *lua.LState) int {
	value := state.CheckAny(1)
	return r.pushGenerator(state, func(*lua.LState, *tape) lua.LValue { return value })
}

// genOneOf takes values, generators or both.
func (r *run) genOneOf(state *lua.LState) int {
	options := state.CheckTable(1)
	if rawLen(options) == 0 {
		r.reject(r.caller(state), wire.Crash, "sigil.gen.one_of needs a list with something in it")
	}
	return r.pushGenerator(state, func(state *lua.LState, t *tape) lua.LValue {
		chosen := rawGet(options, lua.LNumber(1+t.choose(uint64(max(rawLen(options), 1)-1))))
		if g := asGenerator(chosen); g != nil {
			return g(state, t)
		}
		return chosen
	})
}

func (r *run) genMap(state *lua.LState) int {
	g, change := r.firstGenerator(state), state.CheckFunction(2)
	return r.pushGenerator(state, func(state *lua.LState, t *tape) lua.LValue { return apply(state, change, g(state, t)) })
}

func (r *run) genFilter(state *lua.LState) int {
	g, wanted, tries := r.firstGenerator(state), state.CheckFunction(2), state.OptInt(3, defaultTries)
	at := r.caller(state)
	return r.pushGenerator(state, func(state *lua.LState, t *tape) lua.LValue {
		for range tries {
			if value := g(state, t); lua.LVAsBool(apply(state, wanted, value)) {
				return value
			}
		}
		if t.random == nil {
			state.Error(noValue, 0)
		}
		r.reject(at, wire.Crash, "the filter refused %d values in a row: generate what it wants with :map, or give it more tries", tries)
		return lua.LNil
	})
}

func (r *run) genList(state *lua.LState) int {
	g := r.firstGenerator(state)
	least, most := r.lengths(state, 2, 10)
	return r.pushGenerator(state, func(state *lua.LState, t *tape) lua.LValue {
		list := state.CreateTable(0, 0)
		list.Metatable = r.json.array
		t.repeat(least, most, func() { list.Append(g(state, t)) })
		return list
	})
}

func (r *run) sample(state *lua.LState) int {
	return pushAll(state, r.firstGenerator(state)(state, &tape{random: r.random}))
}
