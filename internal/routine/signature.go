package routine

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// The headers that prove a sender.
const (
	githubSignature = "X-Hub-Signature-256"
	gitlabToken     = "X-Gitlab-Token"
	timedSignature  = "X-Webhook-Signature-V2"
	signedTime      = "X-Webhook-Timestamp"
	plainSignature  = "X-Webhook-Signature"
)

// signatureLifetime is how far from now a signed time may be.
const signatureLifetime = 5 * time.Minute

var errForged = errors.New("the signature does not match")

// verify checks the strongest proof that a request has, and no other, so that a weak one cannot stand in for it.
func verify(h http.Header, body []byte, secret string, now time.Time) error {
	var genuine bool
	switch {
	case h.Get(timedSignature) != "":
		seconds, err := strconv.ParseInt(h.Get(signedTime), 10, 64)
		if err != nil || now.Sub(time.Unix(seconds, 0)).Abs() > signatureLifetime {
			return errors.New(signedTime + " must be the time in Unix seconds, to within five minutes")
		}
		genuine = matches(h.Get(timedSignature), secret, append([]byte(h.Get(signedTime)+"."), body...))
	case h.Get(githubSignature) != "":
		genuine = matches(h.Get(githubSignature), secret, body)
	case h.Get(plainSignature) != "":
		genuine = matches(h.Get(plainSignature), secret, body)
	case h.Get(gitlabToken) != "":
		// Their MACs are compared, since those have one length.
		genuine = hmac.Equal(mac(secret, []byte(h.Get(gitlabToken))), mac(secret, []byte(secret)))
	default:
		return errors.New("the request is not signed: send " + strings.Join([]string{githubSignature, timedSignature, plainSignature}, ", ") + " or " + gitlabToken)
	}
	if !genuine || secret == "" {
		return errForged
	}
	return nil
}

func matches(signature, secret string, signed []byte) bool {
	given, err := hex.DecodeString(strings.TrimPrefix(signature, "sha256="))
	return err == nil && hmac.Equal(given, mac(secret, signed))
}

func mac(secret string, signed []byte) []byte {
	sum := hmac.New(sha256.New, []byte(secret))
	sum.Write(signed)
	return sum.Sum(nil)
}

// Sign gives a request the proof that GitHub would.
func Sign(h http.Header, body []byte, secret string) {
	h.Set(githubSignature, "sha256="+hex.EncodeToString(mac(secret, body)))
}
