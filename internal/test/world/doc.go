// Package world gives a test a GitHub of its own: a twin on a loopback port, a repository with a project in it, and people
// who act over HTTP and real git, never through the code under test. Whatever goes wrong ends the test.
//
//	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
//	p := w.Open(world.Breaking("r1"))
//	p.Review("reviewer", "APPROVE")
//
// A test of a package points it at w.URL with the token in w.Env, the clone w.Clone and the clock w.Now, and then reads the
// outcome from the twin, as with [World.Status], [Pull.Merged] and [World.Entries]. This package imports nothing of the
// command line, the gate, the judge, the eval or the App, so their tests can all use it.
//
// [Project] gates a small service, which is built on first use and needs [Main] as TestMain. [World.Run], [Pull.CI] and the
// checks on top of them run the command that Main was given. There are three ways to start:
//
//	func TestMain(m *testing.M) { world.Main(m, nil) } // the test calls its package directly
//	func TestMain(m *testing.M) { inprocess.Main(m) }  // commands run inside the test
//	func TestMain(m *testing.M) { e2e.Main(m) }        // commands run as the built program
//
// An eval starts its helpers from the running executable. So a test that evaluates without package inprocess must first hand
// its arguments to runner.RunIfAsked.
package world
