package value

// Size estimates the bytes of a value's stored form.
func Size(v any) int {
	size := 1
	switch v := v.(type) {
	case string:
		size += len(v)
	case []any:
		for _, element := range v {
			size += Size(element)
		}
	case map[string]any:
		for name, member := range v {
			size += len(name) + Size(member)
		}
	case Object:
		for _, field := range v {
			size += len(field.Name) + Size(field.Value)
		}
	}
	return size
}
