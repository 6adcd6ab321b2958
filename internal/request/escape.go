package request

import (
	"encoding/xml"
	"strings"

	"crawlrun/internal/value"
)

// escape writes text so that it stays text in the place that the kind stands for.
func (k pieceKind) escape(text string) string {
	switch k {
	case jsonStringPiece:
		quoted := value.AppendJSON(nil, text)
		return string(quoted[1 : len(quoted)-1])
	case xmlPiece:
		var out strings.Builder
		_ = xml.EscapeText(&out, []byte(text)) // a Builder cannot fail
		return out.String()
	case cdataPiece:
		return strings.ReplaceAll(text, "]]>", "]]]]><![CDATA[>")
	case cookiePiece:
		return strings.ReplaceAll(text, ";", "%3B")
	}
	return text
}

// escaped wraps each placeholder of a text, except those in raw(), in the kind of piece that its place
// calls for. placeAfter is given the literal text that comes before it.
func escaped(text pieceTemplate, placeAfter func(before string) pieceKind) pieceTemplate {
	before := ""
	for i, part := range text.inner {
		if part.expr == nil {
			before += value.Text(part.value)
		} else if kind := placeAfter(before); kind != textPiece && !part.raw {
			text.inner[i] = pieceTemplate{kind: kind, inner: []pieceTemplate{part}}
		}
	}
	return text
}

// placeInBody goes by how the body begins, since JSON and XML are sent under many a Content-Type.
func placeInBody(before string) pieceKind {
	switch isXML := strings.HasPrefix(strings.TrimSpace(before), "<"); {
	case isXML && strings.LastIndex(before, "<![CDATA[") > strings.LastIndex(before, "]]>"):
		return cdataPiece
	case isXML:
		return xmlPiece
	case jsonText.MatchString(before) && strings.Count(jsonEscapes.Replace(before), `"`)%2 == 1:
		return jsonStringPiece
	}
	return textPiece
}

var jsonEscapes = strings.NewReplacer(`\\`, "", `\"`, "")

// escapedHeader escapes the placeholders in the values of a Cookie header. One that stands for whole cookies stays as it is.
func escapedHeader(header pieceTemplate) pieceTemplate {
	return escaped(header, func(before string) pieceKind {
		if strings.EqualFold(header.name, "Cookie") && strings.LastIndex(before, "=") > strings.LastIndex(before, ";") {
			return cookiePiece
		}
		return textPiece
	})
}
