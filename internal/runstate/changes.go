package runstate

// Changes counts the keys of one item that a finished run found new, changed and gone.
type Changes struct {
	Item    string `json:"item"`
	New     int64  `json:"new"`
	Changed int64  `json:"changed"`
	Gone    int64  `json:"gone"`
	// Held counts the rows that were waiting for the run to pass when it was judged.
	Held int64 `json:"held,omitempty"`
	// Unseen, if not empty, says why the run may have missed some keys, so that it finds none gone.
	Unseen string `json:"unseen,omitempty"`
}
