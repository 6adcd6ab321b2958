package eval

import (
	"encoding/base64"
	"fmt"
	"strings"
)

var plainBase64 = strings.NewReplacer("-", "+", "_", "/")

// fromBase64 also reads the spelling of tokens and cursors: the URL-safe alphabet, and no padding.
func fromBase64(args []any) (any, error) {
	text, err := textArgument(args[0])
	if err != nil {
		return nil, err
	}
	data, err := base64.RawStdEncoding.DecodeString(plainBase64.Replace(strings.TrimRight(strings.TrimSpace(text), "=\r\n")))
	if err != nil {
		return nil, fmt.Errorf("the text is not base64: %w", err)
	}
	return string(data), nil
}
