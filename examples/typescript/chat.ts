// Holds a conversation with Herma through OpenAI's own client. Each argument is one turn.
// The last answer is streamed.
//
//   status=$(herma up --json)
//   export HERMA_URL=$(jq -r .http_url <<<"$status") HERMA_TOKEN_FILE=$(jq -r .token_file <<<"$status")
//   npm ci && npm run chat -- "How full is this disk?" "What takes the most room?"
import { readFileSync } from "node:fs";
import OpenAI from "openai";
import type { ChatCompletionMessageParam } from "openai/resources/chat/completions";
import type { CompletionUsage } from "openai/resources/completions";

const { HERMA_URL: url, HERMA_TOKEN_FILE: tokenFile } = process.env;
if (!url || !tokenFile) throw new Error("Set HERMA_URL and HERMA_TOKEN_FILE from `herma status --json`.");
const prompts = process.argv.slice(2);
if (prompts.length === 0) throw new Error("Give each prompt as an argument.");

const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: readFileSync(tokenFile, "utf8").trim() });
const model = (await client.models.list()).data[0].id;

interface Turn {
  answer: string;
  usage?: CompletionUsage;
}

async function ask(messages: ChatCompletionMessageParam[]): Promise<Turn> {
  const completion = await client.chat.completions.create({ model, messages });
  const answer = completion.choices[0].message.content ?? "";
  console.log(answer);
  return { answer, usage: completion.usage };
}

async function stream(messages: ChatCompletionMessageParam[]): Promise<Turn> {
  const completion = await client.chat.completions
    .stream({ model, messages, stream_options: { include_usage: true } })
    .on("content", (piece) => process.stdout.write(piece))
    .finalChatCompletion();
  console.log();
  return { answer: completion.choices[0].message.content ?? "", usage: completion.usage };
}

const messages: ChatCompletionMessageParam[] = [{ role: "system", content: "Answer briefly." }];
for (const [index, prompt] of prompts.entries()) {
  messages.push({ role: "user", content: prompt });
  const { answer, usage } = await (index < prompts.length - 1 ? ask : stream)(messages);
  // Sent back as it came, the answer continues the same conversation.
  messages.push({ role: "assistant", content: answer });
  console.error(`${usage?.total_tokens} tokens, ${usage?.prompt_tokens_details?.cached_tokens} of them cached`);
}
