package extract

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/schema"
)

type rule struct {
	src    schema.Rule
	when   *eval.Expr
	reason *eval.Template
}

func (c *compiler) compileRules(src []schema.Rule, names eval.Names) []*rule {
	rules := make([]*rule, len(src))
	names.Always = false
	for i, r := range src {
		rules[i] = &rule{src: r, when: c.diags.Cond(r.When, names), reason: c.diags.Template(r.Reason, names)}
		if r.Then == schema.ThenLogin && c.spec.Login == nil {
			c.diags.Errorf(r.Pos, "`then: login` needs a login; add the top-level key `login`, or use `then: retry`")
		}
		if r.Wait != 0 && r.Then != schema.ThenRetry && r.Then != "" {
			c.diags.Errorf(r.Pos, "`wait` goes only with `then: retry`, not with `then: %s`; remove it", r.Then)
		}
		if r.Permanent && r.Then != schema.ThenFail && r.Then != "" {
			c.diags.Errorf(r.Pos, "`permanent` goes only with `then: fail`, not with `then: %s`; remove it", r.Then)
		}
	}
	return rules
}

// judge gives the verdict of the first rule that matches, else of the status.
//
// A rule that cannot be worked out does not match, since rules meet error
// pages that they were not written for. But its page is never accepted.
func (p *page) judge() (Result, error) {
	var undecided error
	for _, rules := range [...][]*rule{p.parser.rules, p.rules} {
		for _, r := range rules {
			holds, err := r.when.Bool(&p.scope)
			if p.parser.save != nil && errors.Is(err, errUndecodable) {
				// An image is not the block page that the rule looks for.
				err = nil
			}
			p.trace.rule(p.Program, r, holds, err)
			if undecided = cmp.Or(undecided, err); !holds {
				continue
			}
			if r.src.Then != schema.ThenAccept {
				return p.verdictOf(r), nil
			}
			if p.in.Response != nil {
				return Result{Action: schema.ThenAccept, ByRule: true}, undecided
			}
		}
	}
	verdict := p.defaultVerdict()
	if verdict.Action != schema.ThenAccept {
		undecided = nil
	}
	return verdict, undecided
}

func (p *page) verdictOf(r *rule) Result {
	v := Result{Action: r.src.Then, ByRule: true, Wait: r.src.Wait, Permanent: r.src.Permanent}
	v.Reason = strings.Join(strings.Fields(r.src.When.Value), " ")
	message, err := r.reason.Render(&p.scope)
	switch {
	case err != nil:
		v.Message = p.located(fmt.Errorf("the rule `%s` matched, but its reason failed: %w", v.Reason, err))
	case message == "":
		v.Message = p.located(fmt.Errorf("the rule `%s` (%s) matched", v.Reason, line(r.src.Pos)))
	case r.reason.Uses()&^eval.NameVars == 0:
		v.Reason, v.Message = message, message
	default:
		v.Message = message
	}
	return v
}

func (p *page) defaultVerdict() Result {
	status := p.scope.Status
	switch {
	case p.in.Response == nil:
		return Result{Action: schema.ThenRetry, Reason: "no response", Message: p.in.Error}
	case isSuccess(status):
		return Result{Action: schema.ThenAccept}
	}
	v := Result{Action: schema.ThenFail, Reason: "status " + strconv.Itoa(status), Message: p.located(statusError(status))}
	if status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status/100 == 5 {
		v.Action = schema.ThenRetry
	}
	return v
}

func isSuccess(status int) bool { return status/100 == 2 }

func statusError(status int) error {
	return errors.New(strings.TrimSpace(fmt.Sprintf("status %d %s", status, http.StatusText(status))))
}
