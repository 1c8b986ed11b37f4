#!lua flags=allow-oom
-- Stores the response or, given none, releases the claim.
local hash, token, ttl, response = unpack(ARGV)
local record = redis.call('GET', KEYS[1])
local done = response and hash..' done '..response
if not record then return response and 'lost' or 'released' end
if record == done then return 'stored' end -- A resent call.
-- Only the owner of the claim may change the record.
if record:match('^%S+ (%S+)') ~= token then return 'lost' end
if done then
  redis.call('SET', KEYS[1], done, 'EX', ttl)
  return 'stored'
end
if record:match(' takeover$') then
  -- End the lease, so that the next attempt is a takeover too.
  redis.call('SET', KEYS[1], hash..' '..token..' 0 takeover', 'EX', ttl)
  return 'kept'
end
redis.call('DEL', KEYS[1])
return 'released'
