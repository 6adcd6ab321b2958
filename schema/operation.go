package schema

import "time"

// Hooks run once for each run or batch.
type Hooks struct {
	// What to do before the first request.
	Begin []Hook `key:"begin" example:"[{sql: delete from book_today}]"`
	// What to do once every item is stored and the run has passed. A hook that is held back is owed, and runs when `retry` or `accept` makes the run pass.
	End []Hook `key:"end" example:"[{run: [./publish.sh, books.csv]}]"`
}

// Hook is one statement or one program.
type Hook struct {
	Pos Pos
	// A condition under which the hook runs. In `end` it can read `run.passed`, and `items`, `fill`, `pages` and `failed` as checks do.
	When Expr `key:"when" implied:"run.passed in end, and true in begin" example:"not run.passed"`
	// A statement to run on `database`. Placeholders become bound parameters.
	SQL Template `key:"sql" one:"action" required:"true" example:"delete from book_today"`
	// A program and its arguments. No shell reads them.
	Run []Template `key:"run" is:"argv" one:"action" required:"true" example:"[./publish.sh, books.csv]"`
}

// Alerts says whom to tell, and when.
type Alerts struct {
	Pos Pos
	// The places that alerts go to.
	To []Channel `key:"to" required:"true" example:"[{slack: '${{ env.SLACK_URL }}'}]"`
	// Alert when more requests than this have failed.
	FailedAbove int `key:"failed_above" default:"1000" example:"50"`
	// Alert when work is pending and none has been done for this long.
	StalledFor time.Duration `key:"stalled_for" default:"20m" min:"1ms" example:"1h"`
	// How long to wait before sending the same alert again.
	RepeatAfter time.Duration `key:"repeat_after" default:"1h" example:"6h"`
	// Also say when a run has finished, and how long it took.
	OnFinish bool `key:"on_finish" default:"false" example:"true"`
}

// Channel is one place that alerts go to.
type Channel struct {
	Pos Pos
	// A URL that each alert is posted to as JSON.
	Webhook Setting `key:"webhook" one:"kind" required:"true" example:"https://ops.example/hooks/crawl"`
	// The URL of a Slack incoming webhook.
	Slack Setting `key:"slack" one:"kind" required:"true" example:"${{ env.SLACK_URL }}"`
	// The URL of a DingTalk robot.
	DingTalk Setting `key:"dingtalk" one:"kind" required:"true" example:"${{ env.DINGTALK_URL }}"`
	// The URL of a Feishu bot.
	Feishu Setting `key:"feishu" one:"kind" required:"true" example:"${{ env.FEISHU_URL }}"`
	// The URL of a WeCom robot.
	WeCom Setting `key:"wecom" one:"kind" required:"true" example:"${{ env.WECOM_URL }}"`
	// The secret that messages are signed with.
	Secret Setting `key:"secret" needs:"dingtalk feishu webhook" example:"${{ env.ALERT_SECRET }}"`
	// A mail server and the addresses to use.
	Email *Email `key:"email" one:"kind" required:"true" example:"{smtp: '${{ env.SMTP_URL }}', from: crawl@books.example, to: ops@books.example}"`
}

// Email is a mail server and the addresses to use.
type Email struct {
	Pos Pos
	// The server, as `smtp://user:password@host:port` or `smtps://…`.
	SMTP Setting `key:"smtp" required:"true" example:"${{ env.SMTP_URL }}"`
	// The sender's address.
	From Setting `key:"from" required:"true" example:"crawl@books.example"`
	// The addresses to send to.
	To []Setting `key:"to" required:"true" example:"ops@books.example"`
}
