package jsliteral

import (
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// script is code and its tokens, without white space and comments.
type script struct {
	code   string
	tokens []token
}

type token struct {
	kind js.TokenType
	// onNewLine says that a line ends between the token before and this one.
	onNewLine  bool
	start, end int32
	// after is the index of the next token or, for an opening bracket, of the one after its
	// closing bracket. It is 0 if that never comes.
	after int32
}

// lex goes on after a mistake, since one bad statement should not hide the others.
func lex(code string) *script {
	s := &script{code: code, tokens: make([]token, 0, len(code)/6)}
	in := parse.NewInputString(code)
	lexer := js.NewLexer(in)
	var open []int
	for onNewLine := false; in.Offset() < len(code); {
		start := in.Offset()
		kind, _ := lexer.Next()
		if (kind == js.DivToken || kind == js.DivEqToken) && !endsOperand(s.kind(len(s.tokens)-1)) {
			kind, _ = lexer.RegExp()
		}
		if in.Offset() <= start {
			in.Move(start + 1 - in.Offset())
		}
		in.Skip()
		i := len(s.tokens)
		t := token{kind: kind, onNewLine: onNewLine, start: int32(start), end: int32(min(in.Offset(), len(code))), after: int32(i + 1)}
		switch kind {
		case js.LineTerminatorToken, js.CommentLineTerminatorToken:
			onNewLine = true
			continue
		case js.WhitespaceToken, js.CommentToken:
			continue
		case js.OpenBraceToken, js.OpenBracketToken, js.OpenParenToken, js.TemplateStartToken:
			open, t.after = append(open, i), 0
		case js.CloseBraceToken, js.CloseBracketToken, js.CloseParenToken, js.TemplateEndToken:
			if last := len(open) - 1; last >= 0 {
				s.tokens[open[last]].after, open = t.after, open[:last]
			}
		}
		s.tokens, onNewLine = append(s.tokens, t), false
	}
	return s
}

// endsOperand reports whether a slash after the token divides. Otherwise it begins a regular expression.
func endsOperand(kind js.TokenType) bool {
	switch kind {
	case js.CloseParenToken, js.CloseBracketToken, js.StringToken, js.TemplateToken, js.TemplateEndToken, js.RegExpToken,
		js.ThisToken, js.IncrToken, js.DecrToken:
		return true
	}
	return js.IsIdentifier(kind) || js.IsNumeric(kind)
}

// kind is SemicolonToken before the first token and after the last.
func (s *script) kind(i int) js.TokenType {
	if i < 0 || i >= len(s.tokens) {
		return js.SemicolonToken
	}
	return s.tokens[i].kind
}

func (s *script) text(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.code[s.tokens[i].start:s.tokens[i].end]
}

// are reports whether the tokens from i on are these.
func (s *script) are(i int, texts ...string) bool {
	for j, text := range texts {
		if s.text(i+j) != text {
			return false
		}
	}
	return true
}

// word is the name that a token spells, bare or in quotes.
func (s *script) word(i int) string {
	text := s.text(i)
	switch kind := s.kind(i); {
	case kind == js.StringToken && len(text) >= 2:
		return text[1 : len(text)-1]
	case js.IsIdentifierName(kind):
		return text
	}
	return ""
}

// endsExpression reports whether what comes before token i is a whole expression, and no operand of what follows.
func (s *script) endsExpression(i int) bool {
	switch kind := s.kind(i); kind {
	case js.SemicolonToken, js.CommaToken, js.CloseBraceToken, js.CloseBracketToken, js.CloseParenToken, js.OrToken, js.NullishToken:
		return true
	default:
		return s.tokens[i].onNewLine && (js.IsIdentifierName(kind) || kind == js.OpenParenToken || kind == js.NotToken)
	}
}
