package source

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// These match units' tokens with a space between them, in which each string is "".
var (
	goCheck     = lazyregexp.New(`^(?:else )?if (?:.* ; )?(?:[^|]* && )?(e|err\w*|\w*Err\w*|\w*err) != nil(?: && [^|]*)? \{ \}$`)
	scriptCheck = lazyregexp.New(`^(?:else )?if \( (e|err\w*|\w*Err\w*)(?: !==? (?:null|undefined))? \)$`)
	scriptCatch = lazyregexp.New(`^catch(?: \( (\w+)(?: : \w+)? \))?$`)
	scriptThen  = lazyregexp.New(`\. catch \( (?:async )?(?:function )?(?:\( )?(\w+)(?: : \w+)?(?: \))?(?: =>)?$`)
	pythonCatch = lazyregexp.New(`^except\b.*?(?: as (\w+))? :$`)

	logs = lazyregexp.New(`^(\w+ \. )*(?i:_?s?log(ger|ging|rus|f)?|console|klog|zap|traceback)( \. \w+)* \(|^(print|fmt \. Print\w*) \(|` +
		`^fmt \. Fprint\w* \( os \. Stderr`)
	ends        = lazyregexp.New(`\b(Fatal|Panic|Exit)\w* \(`)
	clientError = lazyregexp.New(`\b4\d\d\b|(?i:http_?4\d\d|bad_?request|unauthori[sz]ed|unauthenticated|forbidden|not_?found|` +
		`permission_?denied|not_?allowed|too_?many|too_?large|unprocessable|invalid_?argument)|` +
		`Status(Conflict|Gone|Payment|Precondition|Unsupported|NotAcceptable)`)
	serverError = lazyregexp.New(`(?i:server_?error|internal_?error|bad_?gateway|service_?unavailable|gateway_?timeout|http_5\d\d)|` +
		`StatusNotImplemented|codes \. Internal|^return .* , 5\d\d$|` +
		`(?i:status|code|err|abort|respon|reply|write|json|send|fail|http|render|c \. String)\w* (\( (.* )?|= )5\d\d\b`)
	writes = lazyregexp.New(`^(return )?(_ (, _ )?= )?((w|rw|res|response|reply) \. |` +
		`(json \. NewEncoder|fmt \. Fprint\w*|io \. WriteString) \( r?w\b)`)

	// In these the error's name is ERR.
	goReturn = lazyregexp.New(`^return ((nil|false|0|- 1|""|[\w .*\[\]]+ \{ \}|[A-Za-z_]\w*( \. \w+)*) , )*` +
		`(ERR|(\w+ \. )?(?i:\w*(errorf?|err|wrap\w*)|join|with\w*|annotate\w*|trace) \( (.* )?ERR\b.*\)|(& )?[\w .]+ \{ (.* )?ERR\b.*\})$`)
	scriptPass = lazyregexp.New(`^throw (ERR|new [\w .]+ \( (.* )?ERR\b.*\))$|` +
		`^(return )?(void )?(next|cb|callback|done|(Promise \. )?reject) \( (ERR|new [\w .]+ \( (.* )?ERR\b.*\))( , (null|undefined))? \)$`)
	pythonPass = lazyregexp.New(`^raise( ERR| .* from ERR)?$`)
)

// markErrorBranches finds the branches that only hand their error on, or answer 5xx.
func markErrorBranches(f *File) {
	for u := range f.Root.Inside() {
		if len(u.Children) == 0 || u.Name != "" {
			continue
		}
		name, caught, found := errorOf(f.Language.family, u)
		// A function in the condition is no part of the branch.
		body := u.Children[max(0, slices.IndexFunc(u.Children, func(c *Unit) bool { return c.Kind != Function })):]
		if found && onlyPasses(f.Language.family, body, name, caught) {
			// A condition has to run, but nothing reaches a catch without the error.
			u.PassesError, u.Exempt = true, u.Exempt || caught && u.Kind != Function
			for _, statement := range body {
				statement.Exempt = true
			}
		}
	}
	// A clause that keeps its error from a later one, which would swallow it, is a condition.
	for u := range f.Root.Inside() {
		if u.startsWith("except") && !u.PassesError {
			for earlier := u.Previous; earlier != nil && earlier.PassesError; earlier = earlier.Previous {
				earlier.Exempt = false
			}
		}
	}
}

// OnlyLogs reports whether a unit is a statement that writes to a log, or a branch of nothing else.
func (u *Unit) OnlyLogs() bool {
	if len(u.Children) == 0 {
		return logs.MatchString(codeOf(u, ""))
	}
	hasOtherBranch := u.Next != nil && u.Next.startsWith("else", "elif")
	doesMore := slices.ContainsFunc(u.Children, func(c *Unit) bool { return !c.OnlyLogs() })
	return u.startsWith("if", "elif", "else") && !hasOtherBranch && !doesMore
}

// errorOf returns the name, if any, of the error that a unit tests or catches.
func errorOf(f family, u *Unit) (name string, caught, found bool) {
	var match []string
	switch text := codeOf(u, ""); {
	case f == golang:
		match = goCheck.FindStringSubmatch(text)
	case f == python:
		match, caught = pythonCatch.FindStringSubmatch(text), true
	case f == script && u.Kind == Function:
		match, caught = scriptThen.FindStringSubmatch(text), true
	case f == script && u.startsWith("catch"):
		match, caught = scriptCatch.FindStringSubmatch(text), true
	case f == script:
		match = scriptCheck.FindStringSubmatch(text)
	}
	if match == nil {
		return "", false, false
	}
	return match[1], caught, true
}

func codeOf(u *Unit, errorName string) string {
	words := make([]string, len(u.Tokens))
	for i, t := range u.Tokens {
		switch words[i] = t.Text; {
		case t.quoted:
			words[i] = `""`
		case t.Text == errorName && (i == 0 || !u.Tokens[i-1].is(".")):
			words[i] = "ERR"
		}
	}
	return strings.Join(words, " ")
}

func onlyPasses(f family, body []*Unit, name string, caught bool) bool {
	passed, answered, left := false, false, false
	for _, u := range body {
		code := codeOf(u, name)
		if left || len(u.Children) > 0 || clientError.MatchString(code) || ends.MatchString(code) {
			return false
		}
		switch left = u.startsWith("return", "throw", "raise"); {
		case logs.MatchString(code):
		case serverError.MatchString(code):
			passed, answered = true, true
		case passesOn(f, code):
			passed = true
		case passed && code == "return", answered && (code == "return nil" || writes.MatchString(code)):
		default:
			return false
		}
	}
	return passed && (left || caught || body[0].Parent.Next != nil && body[0].Parent.Next.startsWith("else") && f == script)
}

func passesOn(f family, code string) bool {
	switch f {
	case golang:
		return goReturn.MatchString(code) && !strings.HasPrefix(code, "return true ")
	case python:
		return pythonPass.MatchString(code)
	default:
		return scriptPass.MatchString(code)
	}
}
