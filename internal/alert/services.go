package alert

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"crawlrun/schema"
)

// service is the format of one kind of hook.
type service struct {
	key     string
	address func(schema.Channel) schema.Setting
	// compose is called for each attempt, since signatures hold the time. secret may be empty.
	compose func(a Alert, secret string, now time.Time) post
	// checkBody reads the body of a 2xx, for services that report failure there.
	checkBody func(body []byte) error
	// throttles reports whether the body of a 4xx only asks for a later try.
	throttles func(body []byte) bool
}

var services = []service{
	{key: "webhook", address: func(c schema.Channel) schema.Setting { return c.Webhook }, compose: webhookPost},
	{key: "slack", address: func(c schema.Channel) schema.Setting { return c.Slack }, compose: slackPost},
	{key: "dingtalk", address: func(c schema.Channel) schema.Setting { return c.DingTalk }, compose: dingTalkPost, checkBody: errcodeVerdict},
	{key: "feishu", address: func(c schema.Channel) schema.Setting { return c.Feishu }, compose: feishuPost, checkBody: feishuVerdict, throttles: feishuThrottles},
	{key: "wecom", address: func(c schema.Channel) schema.Setting { return c.WeCom }, compose: weComPost, checkBody: errcodeVerdict},
}

// The most bytes of text that each service gets.
const (
	slackLimit = 4000
	weComLimit = 2048
	// DingTalk and Feishu take a body of 20,000 bytes, and JSON can double the text.
	robotLimit = 9000
)

const webhookVersion = 1

// webhookPost gives the same bytes at each attempt, so a receiver can drop a repeat.
func webhookPost(a Alert, secret string, _ time.Time) post {
	p := post{body: encode(object{
		"version": webhookVersion,
		"spec":    a.Spec,
		"kind":    a.Kind,
		"title":   a.Title,
		"text":    a.Text,
		"time":    a.Time.UTC().Format(time.RFC3339),
	})}
	if secret != "" {
		p.header = map[string]string{"X-Crawlrun-Signature": "sha256=" + hex.EncodeToString(sign(secret, string(p.body)))}
	}
	return p
}

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackPost turns unfurling off, or Slack would request the URLs that failed.
func slackPost(a Alert, _ string, _ time.Time) post {
	text := cut(slackEscaper.Replace(a.plain()), slackLimit)
	if at := strings.LastIndexByte(text, '&'); at > strings.LastIndexByte(text, ';') {
		text = text[:at] + ellipsis // the cut fell inside an entity
	}
	return post{body: encode(object{"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})}
}

// dingTalkPost needs no escaping: a text message has no markup, and mentions go in a field of their own.
func dingTalkPost(a Alert, secret string, now time.Time) post {
	p := post{body: encode(object{"msgtype": "text", "text": object{"content": cut(a.plain(), robotLimit)}})}
	if secret != "" {
		stamp := strconv.FormatInt(now.UnixMilli(), 10)
		p.query = url.Values{"timestamp": {stamp}, "sign": {base64.StdEncoding.EncodeToString(sign(secret, stamp+"\n"+secret))}}
	}
	return p
}

// markupBreaker breaks <at>, <@user>, <a> and [text](link), which Feishu or WeCom act
// on even in a text message. Neither has an escape for them.
var markupBreaker = strings.NewReplacer("<", "＜", "](", "] (")

func feishuPost(a Alert, secret string, now time.Time) post {
	body := object{"msg_type": "text", "content": object{"text": cut(markupBreaker.Replace(a.plain()), robotLimit)}}
	if secret != "" {
		// Unlike DingTalk, Feishu takes seconds, and signs nothing with the joined text as the key.
		stamp := strconv.FormatInt(now.Unix(), 10)
		body["timestamp"], body["sign"] = stamp, base64.StdEncoding.EncodeToString(sign(stamp+"\n"+secret, ""))
	}
	return post{body: encode(body)}
}

func weComPost(a Alert, _ string, _ time.Time) post {
	return post{body: encode(object{"msgtype": "text", "text": object{"content": cut(markupBreaker.Replace(a.plain()), weComLimit)}})}
}

func sign(key, message string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(message))
	return mac.Sum(nil)
}

// The error codes that clear within seconds, and so are worth retrying. DingTalk's and WeCom's rate limits last a minute or more.
const (
	systemBusy      = -1
	feishuThrottled = 11232
	// feishuRefused is a bad request too, so only its message tells that it is throttling.
	feishuRefused = 9499
)

var errNoVerdict = errors.New("the answer has no result code; check that the URL is the robot's webhook")

func errcodeVerdict(body []byte) error {
	var answer struct {
		Code    *int   `json:"errcode"`
		Message string `json:"errmsg"`
	}
	if json.Unmarshal(body, &answer) != nil || answer.Code == nil {
		return permanentError{errNoVerdict}
	}
	return codeError(*answer.Code, answer.Message, systemBusy)
}

func feishuVerdict(body []byte) error {
	var answer struct {
		Code    *int   `json:"code"`
		Message string `json:"msg"`
		// Older robots answer with these alone.
		StatusCode    *int   `json:"StatusCode"`
		StatusMessage string `json:"StatusMessage"`
	}
	err := json.Unmarshal(body, &answer)
	code, message := cmp.Or(answer.Code, answer.StatusCode), cmp.Or(answer.Message, answer.StatusMessage)
	if err != nil || code == nil {
		return permanentError{errNoVerdict}
	}
	if *code == feishuRefused && strings.Contains(strings.ToLower(message), "too many request") {
		return codeError(*code, message, feishuRefused)
	}
	return codeError(*code, message, feishuThrottled)
}

func feishuThrottles(body []byte) bool {
	err := feishuVerdict(body)
	return err != nil && !errors.As(err, new(permanentError))
}

func codeError(code int, message string, passing int) error {
	if code == 0 {
		return nil
	}
	err := fmt.Errorf("refused with code %d: %s", code, message)
	if code == passing {
		return err
	}
	return permanentError{err}
}
