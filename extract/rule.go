package extract

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/web"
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

// ruleChecker decides whether an attempt is accepted, retried or failed.
type ruleChecker struct {
	scope    *eval.Scope
	response *response
	trace    *tracer
}

// verdict gives the verdict of the first rule that matches, else of the status.
//
// A rule whose condition fails with an error does not match, since rules also run on
// error pages. If the page would then be accepted, that error is returned.
func (c *ruleChecker) verdict(lists ...[]*rule) (Result, error) {
	var ruleErr error
	for _, rules := range lists {
		for _, r := range rules {
			holds, err := r.when.Bool(c.scope)
			if c.response.isDownload && errors.Is(err, errUndecodable) {
				// A rule about the text of a page does not apply to a binary download.
				err = nil
			}
			c.trace.rule(r, holds, err)
			if ruleErr = cmp.Or(ruleErr, err); !holds {
				continue
			}
			if r.src.Then != schema.ThenAccept {
				return c.verdictOf(r), nil
			}
			if c.response.raw != nil {
				return Result{Action: schema.ThenAccept, ByRule: true}, ruleErr
			}
		}
	}
	verdict := c.defaultVerdict()
	if verdict.Action != schema.ThenAccept {
		ruleErr = nil
	}
	return verdict, ruleErr
}

func (c *ruleChecker) verdictOf(r *rule) Result {
	v := Result{Action: r.src.Then, ByRule: true, Wait: r.src.Wait, Permanent: r.src.Permanent}
	v.Reason = strings.Join(strings.Fields(r.src.When.Value), " ")
	message, err := r.reason.Render(c.scope)
	switch {
	case err != nil:
		v.Message = c.response.withURL(fmt.Errorf("the rule `%s` matched, but its reason failed: %w", v.Reason, err))
	case message == "":
		v.Message = c.response.withURL(fmt.Errorf("the rule `%s` (%s) matched", v.Reason, line(r.src.Pos)))
	case r.reason.Uses()&^eval.NameVars == 0:
		v.Reason, v.Message = message, message
	default:
		v.Message = message
	}
	return v
}

func (c *ruleChecker) defaultVerdict() Result {
	status := c.scope.Status
	switch {
	case c.response.raw == nil:
		return Result{Action: schema.ThenRetry, Reason: "no response", Message: c.scope.Error}
	case web.IsSuccess(status):
		return Result{Action: schema.ThenAccept}
	}
	v := Result{Action: schema.ThenFail, Reason: "status " + strconv.Itoa(status), Message: c.response.withURL(statusError(status))}
	if web.IsTemporary(status) && status < 600 { // a made-up status, such as 999, is how some sites refuse
		v.Action = schema.ThenRetry
	}
	return v
}

func statusError(status int) error {
	return errors.New(strings.TrimSpace(fmt.Sprintf("status %d %s", status, http.StatusText(status))))
}
