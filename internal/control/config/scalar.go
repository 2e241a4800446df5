package config

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// maxSeconds is a week: beyond any time-out, and far from overflow when summed.
const maxSeconds = 7 * 24 * 60 * 60

func readScalar(raw any, target reflect.Value, tag reflect.StructTag) (err error) {
	switch self := target.Addr().Interface().(type) {
	case *time.Duration:
		return readDuration(raw, self, tag)
	case *bool:
		value, ok := raw.(bool)
		if !ok {
			return wrongType("true or false", raw, "write true or false, without quotes")
		}
		*self = value
		return nil
	case *int:
		if _, whole := raw.(int64); !whole {
			return wrongType("a whole number", raw, "write digits, without quotes")
		}
		value, err := readNumber(raw, tagNumber(tag, "min"), tagNumber(tag, "max"))
		*self = int(value)
		return err
	case *float64:
		*self, err = readNumber(raw, tagNumber(tag, "min"), tagNumber(tag, "max"))
		return err
	}
	text, err := readText(raw, strings.Fields(tag.Get("oneof")))
	if err != nil {
		return err
	}
	if self, ok := target.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return self.UnmarshalText([]byte(text))
	}
	target.SetString(text)
	return nil
}

func readText(raw any, choices []string) (string, error) {
	text, ok := raw.(string)
	switch {
	case !ok:
		return "", wrongType("a string", raw, "write one value, in quotes")
	case strings.ContainsRune(text, 0):
		return "", hint.With(errors.New("the string holds a NUL character"), `remove the \u0000`)
	case len(choices) == 0:
		return text, nil
	}
	if i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, strings.TrimSpace(text)) }); i >= 0 {
		return choices[i], nil
	}
	best, _ := nearest(text, choices)
	if i := slices.IndexFunc(choices, func(c string) bool { return strings.HasPrefix(strings.ToLower(text), c) }); i >= 0 {
		best = choices[i]
	}
	last := len(choices) - 1
	return "", hint.With(fmt.Errorf("unknown value %q (want %s or %s)", text, strings.Join(choices[:last], ", "), choices[last]),
		fmt.Sprintf("did you mean %q?", best))
}

func readNumber(raw any, lowest, highest float64) (float64, error) {
	value, ok := raw.(float64)
	if whole, isWhole := raw.(int64); isWhole {
		value, ok = float64(whole), true
	}
	if !ok {
		return 0, wrongType("a number", raw, "write it without quotes or a unit")
	}
	if value >= lowest && value <= highest { // false for NaN
		return value, nil
	}
	next := "choose a number in that range, or remove the key to get its default"
	if highest == 1 {
		next = "a share is written as a fraction: 95% is 0.95"
	}
	return 0, hint.With(fmt.Errorf("%v is out of range (want %g to %.0f)", raw, lowest, highest), next)
}

func readDuration(raw any, target *time.Duration, tag reflect.StructTag) error {
	if tag.Get("unit") == "seconds" {
		seconds, err := readNumber(raw, leastSeconds(tag), maxSeconds)
		*target = time.Duration(seconds * float64(time.Second))
		return err
	}
	const next = `write it in quotes with the unit s, m or h, such as "90s" or "48h"`
	text, _ := raw.(string)
	value, err := time.ParseDuration(text)
	if err != nil {
		return wrongType("a duration", raw, next)
	}
	if value < 0 || value == 0 && tag.Get("min") != "0" {
		return hint.With(fmt.Errorf("%q is out of range (want a positive duration)", text), next)
	}
	*target = value
	return nil
}

// leastSeconds is above 0, unless that turns something off.
func leastSeconds(tag reflect.StructTag) float64 {
	if tag.Get("min") == "0" {
		return 0
	}
	return 0.001
}

// tagNumber reads one of this package's own tags.
func tagNumber(tag reflect.StructTag, name string) float64 {
	value, _ := strconv.ParseFloat(tag.Get(name), 64)
	return value
}

func wrongType(want string, raw any, next string) error {
	return hint.With(fmt.Errorf("want %s, found %s", want, describe(raw)), next)
}

func describe(raw any) string {
	switch value := raw.(type) {
	case string:
		// Cut short, so that a misplaced secret is not repeated whole.
		return fmt.Sprintf("the string %.24q", value)
	case []any:
		return "a list"
	case map[string]any:
		return "a table"
	default:
		return fmt.Sprint(value)
	}
}
