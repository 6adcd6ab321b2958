package value

// ReadTable is ReadJSON for a list with an object for each row of a table. If a row
// lacks a name, Member tries the header that headerFor gives for it, unless that is empty.
func ReadTable(data []byte, headerFor func(name string) string) (JSON, error) {
	j, err := ReadJSON(data)
	if err == nil {
		j.text.headerFor = headerFor
	}
	return j, err
}

// IsTableRow reports whether the value is an object from ReadTable.
func (j JSON) IsTableRow() bool { return j.text.headerFor != nil && j.IsObject() }
