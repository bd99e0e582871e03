"The protocol's messages, since the standard library has no JSON. What assay sends needs no validation."
module Json

Base.Experimental.@optlevel 1

mutable struct Reader
    const text::String
    at::Int
end

"The next byte that is neither a space nor a separator."
function peek(reader::Reader)
    while codeunit(reader.text, reader.at) in b" \t\r\n,:"
        reader.at += 1
    end
    return Char(codeunit(reader.text, reader.at))
end

function closes(reader::Reader, bracket::Char)
    found = peek(reader) == bracket
    reader.at += found
    return found
end

function read_text(reader::Reader)
    start = stop = reader.at + 1
    while (byte = codeunit(reader.text, stop)) != UInt8('"')
        stop += byte == UInt8('\\') ? 2 : 1
    end
    reader.at = stop + 1
    text = String(codeunits(reader.text)[start:stop-1])
    return '\\' in text ? unescape_string(replace(text, "\\/" => "/")) : text
end

function read_word(reader::Reader)
    start = reader.at
    while !(codeunit(reader.text, reader.at) in b" \t\r\n,]}")
        reader.at += 1
    end
    word = SubString(reader.text, start, reader.at - 1)
    word == "null" && return nothing
    word == "true" && return true
    word == "false" && return false
    whole = word == "-0" ? nothing : tryparse(Int, word)
    return whole === nothing ? parse(Float64, word) : whole
end

function read_value(reader::Reader)
    if closes(reader, '{')
        members = Dict{String,Any}()
        while !closes(reader, '}')
            key = read_text(reader)
            members[key] = read_value(reader)
        end
        return members
    elseif closes(reader, '[')
        items = Any[]
        while !closes(reader, ']')
            push!(items, read_value(reader))
        end
        return items
    end
    return peek(reader) == '"' ? read_text(reader) : read_word(reader)
end

decode(line::String) = read_value(Reader(line, 1))

function emit(io::IOBuffer, @nospecialize(value))
    if value isa String
        print(io, '"')
        for character in value
            is_plain = character >= ' ' && character != '"' && character != '\\'
            is_plain ? print(io, character) : print(io, "\\u", string(UInt32(character); base=16, pad=4))
        end
        print(io, '"')
    elseif value isa Dict{String,Any}
        print(io, '{')
        for (position, (key, member)) in enumerate(value)
            position > 1 && print(io, ',')
            emit(io, key)
            print(io, ':')
            emit(io, member)
        end
        print(io, '}')
    elseif value isa Vector
        print(io, '[')
        for position in 1:length(value)
            position > 1 && print(io, ',')
            emit(io, value[position])
        end
        print(io, ']')
    else
        print(io, value === nothing ? "null" : value)
    end
    return nothing
end

function encode(message::Dict{String,Any})
    io = IOBuffer()
    emit(io, message)
    return String(take!(io))
end

end
