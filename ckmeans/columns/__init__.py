"""What the columns mean, and the way down from the user's container to floats and small codes.

RawTable -> roles -> Schema.read -> ParsedRows -> Schema.encode -> EncodedTable
"""
