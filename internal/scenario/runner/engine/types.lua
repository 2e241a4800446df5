---@meta
-- What a scenario can use, for the Lua language server. `sigil-ci generate-types` wrote this file.

---@class sigil.Scenario
---@field priority "P0"|"P1"|"P2" One regressed P0 blocks.
---@field run fun() Drives the service.
---@field title? string
---@field description? string
---@field tags? string[]
---@field endpoints? string[] Such as "GET /orders/{id}".
---@field awaiting? string The feature that it describes. It counts for nothing until a change makes it pass.
---@field replaces? string[] The ids of scenarios that may fail once this one is fulfilled.
---@field budget? { max_seconds: number }
---@field policy? { capabilities: ("http"|"property"|"exec")[] }

---@alias sigil.Values table<string, string|number|boolean|(string|number)[]>

---@alias sigil.File { filename: string, content: string, content_type?: string }
---@alias sigil.Login { user: string, password: string }|[string, string]

---@class sigil.Options
---@field headers? sigil.Values
---@field query? sigil.Values
---@field form? sigil.Values Sent as a URL-encoded body.
---@field multipart? table<string, string|number|boolean|sigil.File|(string|number|sigil.File)[]> Fields and files.
---@field basic_auth? sigil.Login
---@field timeout_ms? number
---@field base_url? string Another allowed origin.
---@field follow_redirects? boolean

---@class sigil.Reply
---@field status integer
---@field headers table<string, string> By lower-case name.
---@field header_values table<string, string[]> The same, with each header as a list.
---@field cookies table<string, string> What this reply and its redirects set, by name.
---@field url string Where the redirects ended.
---@field body string With any Content-Encoding undone.
---@field json any The decoded body, if it is JSON.
---@field elapsed_ms number
---@field select fun(self: sigil.Reply, css: string): sigil.Element[] The elements of an HTML reply that match.

---@class sigil.Element
---@field tag string
---@field text string All the text inside it, with white space folded.
---@field attrs table<string, string>
---@field select fun(self: sigil.Element, css: string): sigil.Element[] The elements inside it that match.

---A table body is sent as JSON, and a string as it is.
---@alias sigil.Send fun(path: string, body?: table|string, opts?: sigil.Options): sigil.Reply
---@alias sigil.Fetch fun(path: string, body_or_opts?: sigil.Options|table|string, opts?: sigil.Options): sigil.Reply

---@class sigil.Verbs
---@field get sigil.Fetch
---@field head sigil.Fetch
---@field delete sigil.Fetch
---@field post sigil.Send
---@field put sigil.Send
---@field patch sigil.Send
---@field options sigil.Send

---@class sigil.Session: sigil.Verbs
---@field headers sigil.Values Sent with each request that has none of the same name.
---@field basic_auth? sigil.Login
---@field cookies fun(): table<string, string> The values of the cookies that it holds, by name.

---@class sigil.Service: sigil.Verbs
---@field session fun(opts?: { headers?: sigil.Values, basic_auth?: sigil.Login }): sigil.Session Keeps cookies, as a browser does.

---@class sigil: sigil.Service
sigil = {}

---Fails the run unless the condition holds, and shows the values in it.
---@param condition any
---@param message? string|{ message: string }
function expect(condition, message) end

---Checks seeded cases, and reports the smallest that fails. It needs the capability "property".
---@param name string
---@param opts { for_all: table<string, sigil.Generator>, check: fun(case: table): any, cases?: integer, shrink?: boolean }
function invariant(name, opts) end

---A service named in [eval] services.
---@param name string
---@return sigil.Service
function sigil.service(name) end

---@class sigil.StubReply
---@field status? integer 200 if unset.
---@field headers? table<string, string|number|(string|number)[]>
---@field json? any Sent as JSON.
---@field body? string Sent as it is.

---@class sigil.StubCall
---@field method string
---@field path string As it was sent, without the query.
---@field query table<string, string>
---@field headers table<string, string> By lower-case name.
---@field body string With any Content-Encoding undone.
---@field json any The decoded body, if it is JSON.
---@field form? table<string, string> The fields of a URL-encoded body.

---@class sigil.Stub
---@field url string Where the service finds it.
---@field on fun(self: sigil.Stub, method: string, path: string, reply: sigil.StubReply|sigil.StubReply[]) Plans a reply, or some in turn.
---@field calls fun(self: sigil.Stub): sigil.StubCall[] Its calls so far in this run.

---A stub named in [deploy] stubs. Each run starts with no plans and no calls, and an unplanned call gets 501.
---@param name string
---@return sigil.Stub
function sigil.stub(name) end

---Records a condition, and never fails the run.
---@param condition any
---@param label? string
---@return boolean
function sigil.check(condition, label) end

---Repeats a function until its expectations hold, and returns what it returns.
---@param fn fun(): ...
---@param opts? { timeout_ms?: number, interval_ms?: number }
---@return any ...
function sigil.eventually(fn, opts) end

---A value from [scenario.env].
---@param name string
---@return string?
function sigil.env(name) end

---@param ... any
function sigil.log(...) end

---Adds a value to the full report.
---@param name string
---@param value any
function sigil.attach(name, value) end

---@param seconds number
function sigil.sleep(seconds) end

---Runs a shell line. It needs the capability "exec".
---@param line string
---@param opts? { cwd?: string, env?: table<string, string>, stdin?: string }
---@return { status: integer, stdout: string, stderr: string, stdout_truncated: boolean, stderr_truncated: boolean }
function sigil.exec(line, opts) end

---@param text string
---@return string hex
function sigil.sha256(text) end

---@param hash "sha1"|"sha256"|"sha384"|"sha512"
---@param key string
---@param text string
---@return string hex
function sigil.hmac(hash, key, text) end

sigil.base64 = {}

---@param text string
---@param opts? { url?: boolean } With url, it uses the alphabet for URLs and no padding, as a JWT does.
---@return string
function sigil.base64.encode(text, opts) end

---Takes either alphabet, with or without padding.
---@param text string
---@return string
function sigil.base64.decode(text) end

sigil.hex = {}

---@param text string
---@return string
function sigil.hex.encode(text) end

---@param text string
---@return string
function sigil.hex.decode(text) end

sigil.url = {}

---Escapes text for a path segment or a query value.
---@param text string
---@return string
function sigil.url.encode(text) end

---Undoes percent escapes, and takes + for a space.
---@param text string
---@return string
function sigil.url.decode(text) end

sigil.json = {}

---A null inside an array.
---@type userdata
sigil.json.null = nil

---@param value any
---@return string
function sigil.json.encode(value) end

---@param text string
---@return any
function sigil.json.decode(text) end

---Marks a table as an array, so that {} encodes as [].
---@param t? table
---@return table
function sigil.json.array(t) end

---@class sigil.Generator
---@field map fun(self: sigil.Generator, fn: fun(value: any): any): sigil.Generator
---@field filter fun(self: sigil.Generator, fn: (fun(value: any): any), tries?: integer): sigil.Generator
---@field list fun(self: sigil.Generator, min?: integer, max?: integer): sigil.Generator

sigil.gen = {}

---@param min? integer
---@param max? integer
---@return sigil.Generator
function sigil.gen.int(min, max) end

---@param min? number
---@param max? number
---@return sigil.Generator
function sigil.gen.float(min, max) end

---@return sigil.Generator
function sigil.gen.bool() end

---@return sigil.Generator
function sigil.gen.uuid() end

---@param opts? { domain?: string }
---@return sigil.Generator
function sigil.gen.email(opts) end

---@param min? integer
---@param max? integer
---@param charset? "alnum"|"alpha"|"lower"|"upper"|"digits"|"hex"|"ascii"|string A name, or the characters themselves.
---@return sigil.Generator
function sigil.gen.string(min, max, charset) end

---@param min? integer
---@param max? integer
---@return sigil.Generator
function sigil.gen.bytes(min, max) end

---@param value any
---@return sigil.Generator
function sigil.gen.const(value) end

---@param options any[] Values, generators or both.
---@return sigil.Generator
function sigil.gen.one_of(options) end

---Draws one value: the same on both sides, and new in each run.
---@param generator sigil.Generator
---@return any
function sigil.gen.sample(generator) end
