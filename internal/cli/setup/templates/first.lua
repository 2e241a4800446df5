-- A start. This only asks whether the service answers, so add a scenario for each thing
-- that must not break. `sigil-ci scenario strength` shows what they would miss.

---@type sigil.Scenario
return {
  title = "The service answers",
  priority = "P0",
  run = function()
    local res = sigil.get("{{or .Guess.Health "/"}}")
    --- {{if .Guess.Health}}It says that it is well.{{else}}It does not fail.{{end}}
    expect(res.status {{if .Guess.Health}}== 200{{else}}< 500{{end}})
  end,
}
