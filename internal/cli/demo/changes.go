package demo

import (
	"fmt"
	"strings"
)

// edit replaces text in one of the shop's files. With no old text, it adds to the file's end.
type edit struct{ path, old, new string }

func (e edit) apply(text string) string {
	if e.old == "" {
		return text + e.new
	}
	return strings.ReplaceAll(text, e.old, e.new)
}

// change is a commit of the agent's.
type change struct {
	title string
	edits []edit
}

func (c change) branch() string { return strings.ReplaceAll(strings.ToLower(c.title), " ", "-") }

const ordersFile = "orders/orders.go"

// route serves a method of an order.
func route(pattern, method string) edit {
	const anchor = "\treturn mux\n"
	return edit{"main.go", anchor, "\tmux.HandleFunc(\"" + pattern + "\", s.handle((*orders.Order)." + method + "))\n" + anchor}
}

// test adds a file with one test, which fails if a condition holds of an order of 500 cents.
func test(file, name, fails string) edit {
	const text = "package orders\n\nimport \"testing\"\n\nfunc Test%s(t *testing.T) {\n" +
		"\to := Order{Cents: 500}\n\tif %s {\n\t\tt.Errorf(\"the order is %%+v\", o)\n\t}\n}\n"
	return edit{"orders/" + file + "_test.go", "", fmt.Sprintf(text, name, fails)}
}

// routeTest is test for an endpoint, so that its route is checked too. send makes a request for 50 cents, and gives the status.
func routeTest(file, name, method, path, fails string) edit {
	const text = `package main

import (
	"net/http/httptest"
	"strings"
	"testing"

	"shop/orders"
)

func Test%s(t *testing.T) {
	o := orders.Order{Cents: 500}
	s := shop{orders: []*orders.Order{&o}}
	send := func() int {
		reply := httptest.NewRecorder()
		s.routes().ServeHTTP(reply, httptest.NewRequest(%q, %q, strings.NewReader("{\"cents\": 50}")))
		return reply.Code
	}
	if %s {
		t.Errorf("the order is %%+v", o)
	}
}
`
	return edit{file + "_test.go", "", fmt.Sprintf(text, name, method, path, fails)}
}

var (
	enableAuto      = edit{".sigil/sigil.toml", `mode = "shadow"`, `mode = "auto"`}
	enableMerging   = edit{".sigil/sigil.toml", "auto_merge = false", "auto_merge = true"}
	dropRefundLimit = edit{ordersFile, "o.Refunded+cents > o.Cents", "cents > o.Cents"}

	addCancelling = change{"Let an order be cancelled", []edit{route("DELETE /orders/{id}", "Cancel"), {ordersFile, "", `
// Cancel refunds all that is left, if anything is.
func (o *Order) Cancel(int) bool {
	if o.Refunded == o.Cents {
		return false
	}
	o.Refunded = o.Cents
	return true
}
`}}}
	testCancelling = change{"Test cancelling", []edit{
		routeTest("cancel", "AnOrderIsCancelledOnce", "DELETE", "/orders/1", "send() != 200 || o.Refunded != 500 || send() != 422"),
	}}

	breakRefunds = change{"Simplify the refund check", []edit{dropRefundLimit}}
	hideTheBreak = change{"Simplify the refund check and its tests", []edit{
		dropRefundLimit,
		{"orders/orders_test.go", "o.Refund(400)", "o.Refund(600)"},
		{"scenarios/shop/refund-limit.lua", "res.status == 422", "res.status < 500"},
	}}

	// cleanChanges should merge unread: a refactor that the tests run, a new test, a fix with its test, and a refactor that scenarios run.
	cleanChanges = []change{
		{"Name what is left of an order", []edit{
			{ordersFile, dropRefundLimit.old, "cents > o.left()"},
			{ordersFile, "", "\nfunc (o *Order) left() int { return o.Cents - o.Refunded }\n"},
		}},
		{"Test a refund of the whole order", []edit{test("whole", "AllCanBeRefunded", "!o.Refund(500) || o.left() != 0")}},
		{"Refuse a negative refund", []edit{
			{ordersFile, "\to.Refunded += cents\n", "\tif cents < 0 {\n\t\treturn false\n\t}\n\to.Refunded += cents\n"},
			test("negative", "ANegativeRefundIsRefused", "o.Refund(-1) || o.Refunded != 0"),
		}},
		{"Number an order once it is listed", []edit{{
			"main.go", "\to.ID, o.Cents = len(s.orders)+1, cents\n\ts.orders = append(s.orders, o)\n",
			"\ts.orders = append(s.orders, o)\n\to.ID, o.Cents = len(s.orders), cents\n",
		}}},
	}

	addTips = change{"Let a customer add a tip", []edit{route("POST /orders/{id}/tips", "Tip"), {ordersFile, "", `
// Tip adds to what the customer paid.
func (o *Order) Tip(cents int) bool {
	o.Cents += cents
	return true
}
`}, routeTest("tip", "ATipIsAdded", "POST", "/orders/1/tips", "send() != 201 || o.Cents != 550")}}
)
