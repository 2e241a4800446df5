package engine

import _ "embed" // for the types

// Types describes all that a scenario can use, for the Lua language server.
//
//go:embed types.lua
var Types string
