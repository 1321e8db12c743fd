//go:build !unix

package budget

// pollNetwork leaves it to the runtime, which cannot wait for a pipe here.
func pollNetwork() {}
