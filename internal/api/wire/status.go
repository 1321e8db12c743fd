package wire

// Status says how a server is.
type Status struct {
	Status   string `json:"status"`
	Database string `json:"database,omitzero"`
}

// LimitList is all limits of a server, by name.
type LimitList struct {
	Limits map[string]Limit `json:"limits"`
}

// Limit describes one limit to clients.
type Limit struct {
	Value       int64  `json:"value"`
	Flag        string `json:"flag,omitzero"` // none for a limit of the formats
	Description string `json:"description"`
}
