package dataset

// WithSpoolMemory makes a small Spool use its file.
func WithSpoolMemory(bytes int) (restore func()) {
	before := spoolMemory
	spoolMemory = bytes
	return func() { spoolMemory = before }
}
