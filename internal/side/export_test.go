package side

// EngineName is what starts the names of a container side's things.
func EngineName(side Side) string { return side.(*containerSide).engine.Name }

// Abandon lets go of a container side's lock, as the death of the gate would.
func Abandon(side Side) { side.(*containerSide).lock.unlock() }
