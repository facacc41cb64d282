// Package config reads a home's settings from config.yaml, .env and the environment.
package config

import (
	"time"
	_ "time/tzdata" // Containers often have no zone files.
)

// Config holds every setting. Keys are spelled as in Hermes Agent wherever it has the setting.
// A `min`, `max` or `oneof` tag bounds a value, and `secret` marks one that is never shown or stored.
// The other tags are described with [field].
type Config struct {
	Model             Model               `mapstructure:"model" shorthand:"default"`
	Providers         map[string]Provider `mapstructure:"providers"`
	FallbackProviders []ModelChoice       `mapstructure:"fallback_providers"`
	FallbackModel     ModelChoice         `mapstructure:"fallback_model" optional:"true"`
	Auxiliary         Auxiliary           `mapstructure:"auxiliary"`
	Prices            map[string]Price    `mapstructure:"prices"`
	Timezone          string              `mapstructure:"timezone" format:"timezone"`
	Agent             Agent               `mapstructure:"agent"`
	Budget            Budget              `mapstructure:"budget"`
	Compression       Compression         `mapstructure:"compression"`
	Terminal          Terminal            `mapstructure:"terminal"`
	Approvals         Approvals           `mapstructure:"approvals"`
	// CommandAllowlist holds exact commands that never ask.
	CommandAllowlist []string `mapstructure:"command_allowlist" verbatim:"true"`
	Sandbox          Sandbox  `mapstructure:"sandbox"`
	// Policies are by the source of a task, such as cli, starter or telegram:12345.
	Policies    map[string]Policy    `mapstructure:"policies" names:"source"`
	Checkpoints Checkpoints          `mapstructure:"checkpoints"`
	Hooks       Hooks                `mapstructure:"hooks"`
	Delegation  Delegation           `mapstructure:"delegation"`
	MCPServers  map[string]MCPServer `mapstructure:"mcp_servers" names:"exact"`
	Web         Web                  `mapstructure:"web"`
	Security    Security             `mapstructure:"security"`
	Browser     Browser              `mapstructure:"browser"`
	ImageGen    ImageGen             `mapstructure:"image_gen"`
	TTS         TTS                  `mapstructure:"tts"`
	STT         STT                  `mapstructure:"stt"`
	Gateway     Gateway              `mapstructure:"gateway"`
	Platforms   Platforms            `mapstructure:"platforms"`
	Telegram    Groups               `mapstructure:"telegram"`
	Slack       Groups               `mapstructure:"slack"`
	Discord     Groups               `mapstructure:"discord"`
	Memory      Memory               `mapstructure:"memory"`
	Review      Review               `mapstructure:"review"`
	Proof       Proof                `mapstructure:"proof"`
	Skills      Skills               `mapstructure:"skills"`
	Curator     Curator              `mapstructure:"curator"`
	Search      Search               `mapstructure:"search"`
	API         API                  `mapstructure:"api"`
	Postgres    Postgres             `mapstructure:"postgres"`
	Temporal    Temporal             `mapstructure:"temporal"`
	Worker      Worker               `mapstructure:"worker"`
	Log         Log                  `mapstructure:"log"`
	Setup       Setup                `mapstructure:"setup"`

	env environment
	// stated holds what the user set, from the weakest source to the strongest.
	stated      assignments
	secretNames []string
	unused      []string
}

// Location returns the configured time zone, else the machine's.
func (c *Config) Location() *time.Location {
	if zone, err := time.LoadLocation(c.Timezone); err == nil && c.Timezone != "" {
		return zone
	}
	return time.Local
}

// Agent bounds the loop and its patience with a provider.
type Agent struct {
	// DisabledToolsets names toolsets, and single tools, that no task gets.
	DisabledToolsets []string `mapstructure:"disabled_toolsets" format:"name"`
	// MaxTurns is the steps that a task may take; Hermes calls them turns. Zero is no limit.
	MaxTurns int `mapstructure:"max_turns" default:"90" null:"0" min:"-1" max:"1000000"`
	// APIMaxRetries is the retries of one model before the next fallback is tried.
	APIMaxRetries   int    `mapstructure:"api_max_retries" default:"3" min:"0" max:"100"`
	ReasoningEffort string `mapstructure:"reasoning_effort"`
	// OutageTimeout is how long a task waits for a provider that is down.
	OutageTimeout time.Duration `mapstructure:"outage_timeout" default:"24h" min:"1"`
}

// Delegation bounds subagents.
type Delegation struct {
	// MaxIterations is the most steps of one subagent. They also count against its parent's.
	MaxIterations         int `mapstructure:"max_iterations" default:"250" min:"1"`
	MaxConcurrentChildren int `mapstructure:"max_concurrent_children" default:"10" min:"1" max:"50"`
	// MaxSpawnDepth is 1 if subagents may not have subagents.
	MaxSpawnDepth int `mapstructure:"max_spawn_depth" default:"1" min:"1" max:"3"`
}

// Budget caps spending. Zero is no limit.
type Budget struct {
	TaskTokens int64         `mapstructure:"task_tokens" min:"0"`
	TaskUSD    float64       `mapstructure:"task_usd" min:"0"`
	TaskTime   time.Duration `mapstructure:"task_time" min:"0"`
	DailyUSD   float64       `mapstructure:"daily_usd" min:"0"`
}

// Compression says when and how far a conversation is shortened.
type Compression struct {
	Enabled bool `mapstructure:"enabled" default:"true"`
	// Threshold is the share of the model's window at which it starts.
	Threshold    float64 `mapstructure:"threshold" default:"0.75" min:"0.05" max:"0.95"`
	ProtectLastN int     `mapstructure:"protect_last_n" default:"20" min:"2" max:"1000"`
}

// Memory sizes the two memory files, in characters.
type Memory struct {
	// Provider names an outside memory that works beside the files, and Outside says how to reach it.
	Provider           string        `mapstructure:"provider"`
	Outside            OutsideMemory `mapstructure:"outside"`
	MemoryEnabled      bool          `mapstructure:"memory_enabled" default:"true"`
	UserProfileEnabled bool          `mapstructure:"user_profile_enabled" default:"true"`
	MemoryCharLimit    int           `mapstructure:"memory_char_limit" default:"2200" min:"1" max:"100000"`
	UserCharLimit      int           `mapstructure:"user_char_limit" default:"1375" min:"1" max:"100000"`
	// NudgeInterval is the turns of a conversation between reviews. Zero turns that trigger off.
	NudgeInterval int `mapstructure:"nudge_interval" default:"10" min:"0"`
}

// Review says when a turn is followed by a review.
type Review struct {
	Enabled bool `mapstructure:"enabled" default:"true"`
	// MinToolCalls makes a successful turn worth a review. Zero turns that trigger off.
	MinToolCalls int           `mapstructure:"min_tool_calls" default:"5" min:"0"`
	OnRecovery   bool          `mapstructure:"on_recovery" default:"true"`
	OnCorrection bool          `mapstructure:"on_correction" default:"true"`
	Cooldown     time.Duration `mapstructure:"cooldown" default:"10m" min:"0"`
	MaxSteps     int           `mapstructure:"max_steps" default:"16" min:"1" max:"16"`
}

// Postgres picks the database: an outside one by DSN, else a private server.
type Postgres struct {
	DSN string `mapstructure:"dsn" secret:"true"`
	// BinDir holds the private server's programs, where they are not found by themselves.
	BinDir string `mapstructure:"bin_dir"`
}

// Temporal picks the Temporal service: an outside one by address, else the embedded one.
type Temporal struct {
	Address   string `mapstructure:"address"`
	Namespace string `mapstructure:"namespace" default:"default"`
	TaskQueue string `mapstructure:"task_queue" default:"herma"`
	APIKey    string `mapstructure:"api_key" secret:"true"`
	UIURL     string `mapstructure:"ui_url"`
	TLS       TLS    `mapstructure:"tls"`
}

// TLS secures the connection to an outside Temporal.
type TLS struct {
	// Enabled is, when unset, true if there is an API key or any other TLS setting.
	Enabled    *bool  `mapstructure:"enabled"`
	CAFile     string `mapstructure:"ca_file"`
	CertFile   string `mapstructure:"cert_file"`
	KeyFile    string `mapstructure:"key_file"`
	ServerName string `mapstructure:"server_name"`
}

// Worker configures a process that runs tasks.
type Worker struct {
	// Host names the machine whose folders this worker sees. The default is the host name.
	Host string `mapstructure:"host"`
	// Concurrency is the model calls and tool calls that run at once.
	Concurrency int `mapstructure:"concurrency" default:"128" min:"1" max:"10000"`
}

// Log configures the log files.
type Log struct {
	Level     string `mapstructure:"level" default:"info" oneof:"debug info warn error"`
	MaxSizeMB int    `mapstructure:"max_size_mb" default:"20" min:"1" max:"10000"`
	Keep      int    `mapstructure:"keep" default:"5" min:"1" max:"1000"`
}
