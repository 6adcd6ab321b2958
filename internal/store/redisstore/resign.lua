-- Gives up the lead.

call('HDEL', K.h_meta, 'lead', 'lead_until')
return {}
