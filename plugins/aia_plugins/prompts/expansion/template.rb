# Runs one prompt for ruby.py. The job comes on standard input, and the result leaves on standard
# output, both as JSON. Helpers are called through the socket named by the first argument.
require "date"
require "delegate"
require "erb"
require "json"
require "socket"
require "time"

class PromptOutput
  attr_reader :parts

  def initialize(limit)
    @parts = []
    @room = limit
  end

  def <<(part)
    part = part.dup.force_encoding("UTF-8") if part.is_a?(String)
    @room -= part.to_s.bytesize + 1
    raise "its output grew past the limit on input" if @room.negative?

    @parts << part
  end
end

# A parameter that prints as it was written, such as 3.10.
class Written < SimpleDelegator
  attr_reader :to_s

  def initialize(value, text)
    super(value)
    @to_s = text
  end
end

def empty_scope = binding

lambda do
  job = JSON.parse($stdin.read, allow_nan: true)
  result = $stdout.dup
  $stdout.reopen($stderr)
  link = UNIXSocket.new(ARGV.shift)
  job["helpers"].each do |name|
    define_singleton_method(name) do |*arguments|
      link.puts JSON.generate([caller.join("\n")[/^prompt:(\d+)/, 1].to_i, name, *arguments])
      JSON.parse(link.gets || exit(1), allow_nan: true)
    end
  end
  scope = empty_scope
  job["written"].each do |name, text|
    job["variables"][name] &&= Written.new(job["variables"][name], text) # Only false itself is false.
  end
  job["variables"].each { |name, value| scope.local_variable_set(name, value) if name.match?(/\A[a-z_]\w*\z/) }
  scope.local_variable_set(:_texts, job["texts"])
  scope.local_variable_set(:_out, output = PromptOutput.new(job["limit"]))
  scope.eval(job["code"], "prompt")
  result.write JSON.generate(parts: output.parts)
rescue ScriptError, StandardError, SystemStackError => e
  line = [e.message, *e.backtrace].join("\n")[/^prompt:(\d+)/, 1]
  result.write JSON.generate(error: e.message.scrub.lines.first.to_s.strip.sub(/\Aprompt:\d+: /, ""), line: line.to_i)
end.call
