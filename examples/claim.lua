-- Claims KEYS[1] for one attempt. ttl and lease are in seconds.
local hash, token, ttl, lease = unpack(ARGV)
local now = tonumber(redis.call('TIME')[1])
local record = redis.call('GET', KEYS[1])
local suffix = ''
if record then
  -- "HASH done RESPONSE" or "HASH TOKEN LEASE_END[ takeover]"
  local storedHash, owner, rest = record:match('^(%S+) (%S+) (.*)')
  if storedHash ~= hash then return '422' end
  if owner == 'done' then return rest end
  local leaseEnd, oldSuffix = rest:match('^(%S+)(.*)')
  if owner == token then
    suffix = oldSuffix -- A resent claim gets the same reply.
  elseif tonumber(leaseEnd) < now then
    suffix = ' takeover' -- The last owner may have charged.
  else
    return '409'
  end
end
local claim = hash..' '..token..' '..(now + lease)..suffix
redis.call('SET', KEYS[1], claim, 'EX', ttl)
return suffix == '' and 'claimed' or 'takeover'
