package source

import (
	"slices"
	"strings"
)

// Part is some of a unit's tokens, which are never none.
type Part []Token

// Text is the tokens with a space between them, as in a unit's.
func (p Part) Text() string { return join(p) }

// Path returns the dotted name that a part starts with, and the rest.
func (p Part) Path() (names []string, rest []Token) {
	for rest = p; len(rest) > 0 && rest[0].isWord() && (rest[0].Text[0] < '0' || rest[0].Text[0] > '9'); rest = rest[1:] {
		if names, rest = append(names, rest[0].Text), rest[1:]; len(rest) == 0 || !rest[0].is(".") {
			break
		}
	}
	return names, rest
}

// Name is the dotted name that a part starts with.
func (p Part) Name() string {
	names, _ := p.Path()
	return strings.Join(names, ".")
}

// Decorators lists those of a function or a class, without their signs.
func (u *Unit) Decorators() (parts []Part) {
	if u.Kind != Function && u.Kind != Container {
		return nil
	}
	depth := 0
	for i, t := range u.Tokens {
		if depth += t.nesting(); depth == 0 && t.is("@") && tokenAt(u.Tokens, i+1).isWord() {
			parts = append(parts, u.Tokens[i+1:])
		}
	}
	return parts
}

// Bases lists what a class inherits from.
func (u *Unit) Bases() []Part {
	t := u.Tokens[indexOf(u.Tokens, "class"):]
	if u.Kind != Container || len(t) < 4 {
		return nil
	}
	if at := indexOf(t, "extends"); at+1 < len(t) {
		return []Part{t[at+1:]}
	}
	if t[2].is("(") && t[len(t)-1].is(":") {
		return itemsOf(t[3:])
	}
	return nil
}

// itemsOf splits what follows an opening bracket, up to its end. It leaves out the keywords of arguments.
func itemsOf(t []Token) (items []Part) {
	for len(t) > 0 {
		end := indexOf(t, ",", ")", "]")
		item := t[:end]
		if len(item) > 2 && item[1].is("=") {
			item = item[2:]
		}
		if len(item) > 0 {
			items = append(items, item)
		}
		if !tokenAt(t, end).is(",") {
			break
		}
		t = t[end+1:]
	}
	return items
}

// List is the arguments of a call or, if it has no Callee, the items of a list.
type List struct {
	Callee Part
	Items  []Part
}

// Lists returns those in a statement, also nested ones. A signature's own parameters are none.
func (u *Unit) Lists() (lists []List) {
	t := u.Tokens
	for i := range t {
		if !t[i].is("(", "[") {
			continue
		}
		start := i
		if tokenAt(t, i-1).isWord() {
			for start--; tokenAt(t, start-1).is(".") && tokenAt(t, start-2).isWord(); {
				start -= 2
			}
		}
		keyword := t[start].is("if", "elif", "while", "for", "switch", "catch", "return", "in", "not", "and", "or", "function", "func")
		switch {
		case t[i].is("[") && (start == i || keyword):
			lists = append(lists, List{Items: itemsOf(t[i+1:])})
		case t[i].is("(") && start < i && !keyword && t[start].Text != u.Name && !tokenAt(t, start-1).is("def", "function"):
			lists = append(lists, List{t[start:i], itemsOf(t[i+1:])})
		}
	}
	return lists
}

// IsFunction reports whether a part is the signature of a function that is written in place.
func (p Part) IsFunction() bool { return indexOf(p, "=>", "function", "lambda") < len(p) }

func (t Token) isLogical() bool { return t.is("and", "or", "&&", "||") }

// Conditions counts the operators that make a part of a unit depend on another.
func (u *Unit) Conditions() (count int) {
	for _, t := range u.Tokens {
		if t.isLogical() || t.is("?.", "??") {
			count++
		}
	}
	return count
}

// Operands lists the innermost ones of "and" and "or", without their negations.
func (u *Unit) Operands() (parts []Part) {
	t := u.Tokens
	// reach gives the index of the first token, in one direction, that is no part of an operand.
	reach := func(i, step int) int {
		for depth := 0; i >= 0 && i < len(t); i += step {
			ends := t[i].isLogical() ||
				t[i].is(",", ";", ":", "?", "=", ":=", "=>", "{", "if", "elif", "else", "while", "for", "return", "assert")
			if ends && depth == 0 {
				break
			}
			if depth += step * t[i].nesting(); depth < 0 {
				break
			}
		}
		return i
	}
	for i := range t {
		if !t[i].isLogical() {
			continue
		}
		for _, p := range []Part{t[reach(i-1, -1)+1 : i], t[i+1 : reach(i+1, 1)]} {
			for len(p) > 0 && p[0].is("not", "!") {
				p = p[1:]
			}
			if len(Words(p)) > 0 && !slices.ContainsFunc(p, Token.isLogical) {
				parts = append(parts, p)
			}
		}
	}
	return parts
}

// Words lists the names and keywords among tokens, but for those that only spell a comparison or a constant.
func Words(tokens []Token) (words []string) {
	for _, t := range tokens {
		spells := t.is("not", "is", "and", "or", "None", "null", "nil", "undefined", "True", "False", "true", "false")
		if t.isWord() && !spells && (t.Text[0] < '0' || t.Text[0] > '9') {
			words = append(words, t.Text)
		}
	}
	return words
}

// HoldsValue reports whether a statement binds a name to what is plainly no function.
func (u *Unit) HoldsValue() bool {
	value := tokenAt(u.Tokens, indexOf(u.Tokens, "=")+1)
	return u.Kind == Container || value.quoted || value.is("{", "-", "new") || value.isWord() && len(Words([]Token{value})) == 0
}
