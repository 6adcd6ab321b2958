package schema

import "time"

// Hooks run once for each run or batch.
type Hooks struct {
	Begin []Hook `key:"begin"`
	End   []Hook `key:"end"`
}

// Hook is one statement or one program.
type Hook struct {
	Pos Pos
	SQL Template   `key:"sql"`
	Run []Template `key:"run"`
}

// Alerts says whom to tell, and when.
type Alerts struct {
	Pos         Pos
	To          []Channel     `key:"to"`
	FailedAbove int           `key:"failed_above" default:"1000"`
	StalledFor  time.Duration `key:"stalled_for" default:"20m"`
	RepeatAfter time.Duration `key:"repeat_after" default:"1h"`
	OnFinish    bool          `key:"on_finish" default:"false"`
}

// Channel is one place that alerts go to.
type Channel struct {
	Pos      Pos
	Webhook  Setting `key:"webhook"`
	Slack    Setting `key:"slack"`
	DingTalk Setting `key:"dingtalk"`
	Feishu   Setting `key:"feishu"`
	WeCom    Setting `key:"wecom"`
	Secret   Setting `key:"secret"`
	Email    *Email  `key:"email"`
}

// Email is a mail server and the addresses to use.
type Email struct {
	Pos  Pos
	SMTP Setting   `key:"smtp"`
	From Setting   `key:"from"`
	To   []Setting `key:"to"`
}
