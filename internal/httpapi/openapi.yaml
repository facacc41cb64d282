openapi: 3.1.0
info:
  title: Herma
  version: "1"
  description: Chat Completions and tasks, at the `http_url` from `herma status`. Fields and kinds of event are only added to.
  license: {name: MIT, identifier: MIT}
servers:
  - url: /
security:
  - token: []

paths:
  /v1/chat/completions:
    post:
      operationId: createChatCompletion
      summary: Run one turn of the agent, in OpenAI's form
      description: >-
        A history that ends with an answer from this route continues that conversation, and any other starts one.
        A retry gets the task of the attempt before it. The body may have 64 MiB.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - name: X-Stainless-Retry-Count
          in: header
          description: Above 0, marks the request as a retry. OpenAI's clients send it.
          schema: {type: integer}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ChatRequest"}
      responses:
        "200":
          description: >-
            The answer. A stream ends with `data: [DONE]`, or with an error. Hanging up on a stream cancels its task,
            unless the request has a key.
          headers:
            Herma-Task-Id: {$ref: "#/components/headers/TaskId"}
            Herma-Session-Id: {$ref: "#/components/headers/SessionId"}
            Idempotent-Replayed: {$ref: "#/components/headers/Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ChatCompletion"}
            text/event-stream:
              schema:
                description: The data of each event.
                oneOf:
                  - $ref: "#/components/schemas/ChatChunk"
                  - $ref: "#/components/schemas/Error"
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "424":
          description: The task was canceled, or failed after it may have done something.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
        "502":
          description: The task failed before the model's first reply.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/models:
    get:
      operationId: listModels
      summary: List the one model, which is the agent
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema:
                type: object
                required: [object, data]
                properties:
                  object: {const: list}
                  data: {type: array, items: {$ref: "#/components/schemas/Model"}}
        "401": {$ref: "#/components/responses/Unauthorized"}

  /v1/models/{id}:
    get:
      operationId: getModel
      summary: Get the model
      parameters:
        - $ref: "#/components/parameters/Id"
      responses:
        "200":
          description: The model.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Model"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}

  /v1/tasks:
    post:
      operationId: createTask
      summary: Start a task
      description: The body may have 64 MiB.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewTask"}
      responses:
        "202":
          description: The task is stored, and will end in a result whatever is killed.
          headers:
            Location: {description: The task's path., schema: {type: string}}
            Herma-Task-Id: {$ref: "#/components/headers/TaskId"}
            Herma-Session-Id: {$ref: "#/components/headers/SessionId"}
            Idempotent-Replayed: {$ref: "#/components/headers/Replayed"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Task"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        5XX: {$ref: "#/components/responses/Fault"}
    get:
      operationId: listTasks
      summary: List turns from every source, newest first
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
        - {name: cursor, in: query, description: The `next_cursor` of the page before., schema: {type: string}}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - {name: session_id, in: query, schema: {type: string}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [object, data]
                properties:
                  object: {const: list}
                  data: {type: array, items: {$ref: "#/components/schemas/Task"}}
                  next_cursor: {type: string, description: The last page has none.}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/tasks/{id}:
    get:
      operationId: getTask
      summary: Get a task, or wait for its end
      parameters:
        - $ref: "#/components/parameters/Id"
        - name: wait
          in: query
          description: The most seconds to wait for the task to end.
          schema: {type: integer, minimum: 0, maximum: 3600, default: 0}
      responses:
        "200": {$ref: "#/components/responses/Task"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/tasks/{id}/events:
    get:
      operationId: streamTaskEvents
      summary: Follow a task from its start, or from an event on
      parameters:
        - $ref: "#/components/parameters/Id"
        - name: Last-Event-ID
          in: header
          description: The id of the last event that was handled. It holds across restarts of the daemon.
          schema: {type: string}
      responses:
        "200":
          description: Each event is named after its kind. The last is named `done`, and holds the task.
          content:
            text/event-stream:
              schema:
                description: The data of each event.
                oneOf:
                  - $ref: "#/components/schemas/Event"
                  - $ref: "#/components/schemas/Task"
        "204": {description: The client has seen `done`.}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/tasks/{id}/cancel:
    post:
      operationId: cancelTask
      summary: Ask a task to stop
      description: A task that has ended stays as it is.
      parameters:
        - $ref: "#/components/parameters/Id"
      responses:
        "202": {$ref: "#/components/responses/Task"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/tasks/{id}/steer:
    post:
      operationId: steerTask
      summary: Redirect a task at its next step
      description: The same text with the same key is taken once.
      parameters:
        - $ref: "#/components/parameters/Id"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              additionalProperties: false
              properties:
                text: {type: string, minLength: 1, description: At most 256 KiB.}
      responses:
        "202": {$ref: "#/components/responses/Task"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/approvals:
    get:
      operationId: listApprovals
      summary: List the commands that wait for approval, newest first
      responses:
        "200":
          description: All of them.
          content:
            application/json:
              schema:
                type: object
                required: [object, data]
                properties:
                  object: {const: list}
                  data: {type: array, items: {$ref: "#/components/schemas/Approval"}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/approvals/{id}:
    post:
      operationId: answerApproval
      summary: Approve or deny a command
      description: The same answer may be given again.
      parameters:
        - $ref: "#/components/parameters/Id"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [approve]
              additionalProperties: false
              properties:
                approve: {type: boolean}
                scope: {$ref: "#/components/schemas/Scope"}
                reason: {type: string, description: "Tells the model why a command is denied. At most 4,000 bytes."}
      responses:
        "200":
          description: The approval, as decided.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Approval"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/questions:
    get:
      operationId: listQuestions
      summary: List the questions that wait for a reply, oldest first
      responses:
        "200":
          description: All of them.
          content:
            application/json:
              schema:
                type: object
                required: [object, data]
                properties:
                  object: {const: list}
                  data: {type: array, items: {$ref: "#/components/schemas/Question"}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/questions/{id}:
    post:
      operationId: replyToQuestion
      summary: Reply to a question
      description: The same reply may be given again.
      parameters:
        - $ref: "#/components/parameters/Id"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              additionalProperties: false
              properties:
                text: {type: string, minLength: 1, description: "Words, or the numbers of choices. At most 16,000 bytes."}
      responses:
        "200":
          description: The question, with its answer.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Question"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/openapi.yaml:
    get:
      operationId: getSpecification
      summary: Get this file
      responses:
        "200":
          description: This file.
          content:
            application/yaml:
              schema: {type: string}
        "401": {$ref: "#/components/responses/Unauthorized"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: The contents of the `token_file` from `herma status`.

  parameters:
    Id: {name: id, in: path, required: true, schema: {type: string}}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: Makes the request safe to repeat, for as long as its conversation is kept.
      schema: {type: string, maxLength: 255}

  headers:
    TaskId: {description: The task that the request runs as., schema: {type: string}}
    SessionId: {description: Its conversation., schema: {type: string}}
    Replayed: {description: Present if an earlier request started the task., schema: {const: "true"}}

  responses:
    Task:
      description: The task as it stands.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Task"}
    Invalid:
      description: The request is malformed or past a limit. Nothing was done.
      content: &error
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Unauthorized: {description: The token is missing or wrong., content: *error}
    NotFound: {description: Nothing has this id., content: *error}
    Conflict: {description: "The key came with a different request before, or its conversation was deleted, or what is named has ended.", content: *error}
    TooLarge: {description: "The body is over its limit, which is 2 MiB unless the route states another, or has more than 500,000 entries.", content: *error}
    Fault: {description: "Herma is not configured or has failed (500), or its database is away (503).", content: *error}

  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [message, type, param, code]
          properties:
            message: {type: string}
            type: {enum: [invalid_request_error, server_error]}
            param: {type: [string, "null"], description: The input at fault.}
            code:
              enum: [invalid_api_key, invalid_json, invalid_value, unsupported_parameter, too_large, not_found, model_not_found,
                method_not_allowed, idempotency_conflict, already_ended, task_failed, task_canceled, not_configured, unavailable, internal_error]

    Model:
      type: object
      required: [id, object, created, owned_by]
      properties:
        id: {const: herma}
        object: {const: model}
        created: {type: integer}
        owned_by: {type: string}

    TaskOptions:
      type: object
      additionalProperties: false
      properties:
        workdir: {type: string, description: "An absolute path. The default is the conversation's folder, else `workspace` in the home."}
        max_steps: {type: integer, minimum: 0, maximum: 1000000, description: 0 is the configured limit.}
        learn: {type: boolean, description: Asks for a review after the answer.}
        "yes": {type: boolean, description: Approves every dangerous command that can be approved without a person.}
        wait_approval_seconds:
          type: integer
          minimum: 0
          maximum: 2592000
          description: How long a dangerous command or a question waits. With 0 there is nobody to ask.

    NewTask:
      type: object
      required: [prompt]
      additionalProperties: false
      properties:
        prompt: {type: string, minLength: 1, description: At most 16 MiB.}
        images:
          type: array
          maxItems: 16
          items: {type: string, contentEncoding: base64, description: "A PNG, JPEG, GIF or WebP file of at most 20 MiB."}
        session_id: {type: string, description: "Continues a conversation, after the turns that are ahead in it. At most 200 may wait."}
        model: {type: string, maxLength: 200, description: Another model of the configured provider.}
        goal: {type: string, description: "Becomes the conversation's standing goal. At most 2,000 bytes."}
        check: {type: string, description: "A command that exits 0 when the task is done. At most 2,000 bytes."}
        workdir: {$ref: "#/components/schemas/TaskOptions/properties/workdir"}
        max_steps: {$ref: "#/components/schemas/TaskOptions/properties/max_steps"}
        learn: {$ref: "#/components/schemas/TaskOptions/properties/learn"}
        "yes": {$ref: "#/components/schemas/TaskOptions/properties/yes"}
        wait_approval_seconds: {$ref: "#/components/schemas/TaskOptions/properties/wait_approval_seconds"}

    ChatRequest:
      type: object
      description: OpenAI's other parameters, such as `temperature`, `max_tokens` and `tools`, are passed over.
      required: [messages]
      additionalProperties: true
      properties:
        model: {type: string, description: Any name runs the agent.}
        messages:
          type: array
          minItems: 1
          maxItems: 10000
          description: The last must be the user's. System messages may have 1 MiB together.
          items: {$ref: "#/components/schemas/ChatMessage"}
        stream: {type: [boolean, "null"]}
        stream_options:
          type: [object, "null"]
          additionalProperties: true
          properties:
            include_usage: {type: boolean}
        user: {type: string, description: Keeps apart the equal histories of a front end's users.}
        herma: {$ref: "#/components/schemas/TaskOptions"}
        "n": {enum: [1, null]}
        logprobs: {enum: [false, null]}
        modalities: {type: [array, "null"], items: {const: text}}
        tool_choice: {enum: [auto, none, null]}
        function_call: {enum: [auto, none, null]}
        response_format:
          type: [object, "null"]
          properties:
            type: {const: text}

    ChatMessage:
      type: object
      required: [role]
      additionalProperties: true
      properties:
        role: {enum: [system, developer, user, assistant, tool, function]}
        content:
          type: [string, array, "null"]
          maxItems: 1000
          items:
            type: object
            required: [type]
            additionalProperties: true
            properties:
              type: {enum: [text, refusal, image_url]}
              text: {type: string}
              refusal: {type: string}
              image_url:
                type: [object, string]
                additionalProperties: true
                properties:
                  url: {type: string, description: "A PNG, JPEG, GIF or WebP file of at most 20 MiB in a base64 data URL, or a web address of at most 8 KiB."}
        tool_calls: {type: [array, "null"], maxItems: 1000, items: {type: object}}
        tool_call_id: {type: string}

    ChatCompletion:
      type: object
      required: [id, object, created, model, choices, usage]
      properties:
        id: {type: string, description: "`chatcmpl-` and the task's id."}
        object: {const: chat.completion}
        created: {type: integer}
        model: {const: herma}
        choices:
          type: array
          minItems: 1
          maxItems: 1
          items:
            type: object
            required: [index, message, logprobs, finish_reason]
            properties:
              index: {const: 0}
              message:
                type: object
                required: [role, content, refusal]
                properties:
                  role: {const: assistant}
                  content: {type: string}
                  refusal: {type: "null"}
              logprobs: {type: "null"}
              finish_reason: {enum: [stop, length], description: "`length` is a task that ran out of budget."}
        usage: {$ref: "#/components/schemas/ChatUsage"}

    ChatChunk:
      type: object
      required: [id, object, created, model, choices]
      properties:
        id: {type: string}
        object: {const: chat.completion.chunk}
        created: {type: integer}
        model: {const: herma}
        choices:
          type: array
          maxItems: 1
          description: Empty in the chunk that has the usage.
          items:
            type: object
            required: [index, delta, finish_reason]
            properties:
              index: {const: 0}
              delta:
                type: object
                properties:
                  role: {const: assistant}
                  content: {type: string}
              finish_reason: {enum: [stop, length, null]}
        usage: {$ref: "#/components/schemas/ChatUsage"}

    ChatUsage:
      type: object
      description: The sum over all of the task's model calls.
      required: [prompt_tokens, completion_tokens, total_tokens, prompt_tokens_details]
      properties:
        prompt_tokens: {type: integer}
        completion_tokens: {type: integer}
        total_tokens: {type: integer}
        prompt_tokens_details:
          type: object
          required: [cached_tokens]
          properties:
            cached_tokens: {type: integer}

    Status:
      enum: [queued, running, completed, failed, budget, blocked, canceled]

    Task:
      type: object
      required: [id, session_id, kind, title, status, answer, steps, usage, workflow_id, created_at]
      properties:
        id: {type: string}
        session_id: {type: string}
        kind: {type: string, description: "`turn`, or the role of a task that the agent started, such as `review`."}
        title: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        answer: {type: string}
        error: {type: string, description: Why it ended in any other status than `completed`.}
        waiting: {type: string, description: Why it is paused.}
        notices: {type: array, items: {type: string}}
        steps: {type: integer}
        usage:
          type: object
          required: [input_tokens, cached_tokens, output_tokens, cost_usd]
          properties:
            input_tokens: {type: integer}
            cached_tokens: {type: integer}
            output_tokens: {type: integer}
            cost_usd: {type: [number, "null"], description: Null where a price is unknown.}
        parent_id: {type: string}
        review_id: {type: string}
        workflow_id: {type: string}
        run_id: {type: string}
        created_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time}

    Event:
      type: object
      required: [kind]
      properties:
        kind:
          enum: [text, restart, tool_call, tool_result, steer, notice, approval, question]
          description: "`text` is the next piece of a step's reply, and `restart` voids that step's text so far."
        step: {type: integer}
        text: {type: string}
        failed: {type: boolean}
        error: {type: string}
        took_ms: {type: integer}
        diff: {type: string}
        approval: {$ref: "#/components/schemas/Approval"}
        question: {$ref: "#/components/schemas/Question"}

    Scope:
      enum: [once, session, always]

    Approval:
      type: object
      required: [id, task_id, session_id, command, reason, dir, place, status, created_at, expires_at]
      properties:
        id: {type: string}
        task_id: {type: string}
        session_id: {type: string}
        command: {type: string}
        reason: {type: string, description: What is dangerous about the command.}
        dir: {type: string}
        place: {type: string}
        status: {enum: [pending, approved, denied, expired, refused, forbidden]}
        scope: {$ref: "#/components/schemas/Scope"}
        note: {type: string, description: Why it was denied.}
        by: {type: string}
        created_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}

    Question:
      type: object
      required: [id, task_id, session_id, question, choices, open, created_at, expires_at]
      properties:
        id: {type: string}
        task_id: {type: string}
        session_id: {type: string}
        question: {type: string}
        choices: {type: array, items: {type: string}}
        multi_select: {type: boolean}
        open: {type: boolean}
        answer: {type: string}
        created_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
