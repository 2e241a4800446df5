// This program imports what the Go project does.
package main

import _ "net/http"

func main() {}
